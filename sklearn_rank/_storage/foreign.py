"""Transformers of other libraries, which go through skops."""

import warnings
from typing import Any, NoReturn, Self

import numpy as np
import sklearn
from sklearn.base import BaseEstimator

from .._data.files import require_extra
from .schema import ESTIMATORS, RECORDS

_OURS = [f"{cls.__module__}.{cls.__name__}" for cls in (*ESTIMATORS.values(), *RECORDS.values())]
_OURS.append("sklearn.compose._column_transformer._RemainderColsList")  # a plain list, in scikit-learn 1.6


class Unavailable(BaseEstimator):
    """Stands for a transformer that could not be loaded, and keeps its bytes for the next save."""

    def __init__(self, frozen: list[Any], reason: str) -> None:
        self.frozen = frozen
        self.reason = reason

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"Unavailable({self.frozen[0]})"

    def transform(self, X: Any, y: Any = None) -> NoReturn:
        raise ValueError(self.reason)

    fit = fit_transform = transform

    def get_feature_names_out(self) -> Any:
        if self.frozen[3] is None:
            raise AttributeError("the transformer had no names for its features")
        return self.frozen[3]


def freeze(value: Any) -> list[Any]:
    """Its type's name, its bytes, the scikit-learn that wrote them, and the names of its output."""
    if isinstance(value, Unavailable):
        return value.frozen
    name = type(value).__name__
    require_extra("skops", f"Saving a {name}", "skops")
    import skops.io

    try:
        blob = skops.io.dumps(value)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"A {name} cannot be saved without pickle ({error}). Apply it first, and pass its output."
        ) from error
    try:
        features = np.asarray(value.get_feature_names_out(), dtype=object)
    except (AttributeError, ValueError):
        features = None
    return [name, np.frombuffer(blob, dtype=np.uint8), sklearn.__version__, features]


def thaw(frozen: list[Any], trusted: list[str]) -> Any:
    name, blob, version, _ = frozen
    try:
        require_extra("skops", "It", "skops")
        import skops.io

        if untrusted := sorted(set(skops.io.get_untrusted_types(data=blob.tobytes())) - {*trusted, *_OURS}):
            problem = f"If you trust the file, pass trusted={untrusted} to load."
        else:
            return skops.io.loads(blob.tobytes(), trusted=[*trusted, *_OURS])
    except Exception as error:  # another library's objects can fail in any way
        problem = f"{error} (it was saved with scikit-learn {version})."
    reason = f"The saved {name} was not loaded, so the model serves, but cannot transform new input. {problem}"
    warnings.warn(reason, stacklevel=1)
    return Unavailable(frozen, reason)
