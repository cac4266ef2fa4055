"""Saved models: a zip archive of one JSON tree and the raw arrays that it points to."""

import json
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from .._data.files import PathName, replacing
from .._data.wrappers import unwrap
from .checks import require_consistent
from .schema import MODELS
from .tree import Reader, Writer

FORMAT, VERSION = "sklearn-rank model", 2
_TREE = "model.json"


def save(estimator: Any, path: PathName) -> None:
    """Write a fitted model to one file, which takes its name only once it is whole.

    Parameters
    ----------
    estimator : fitted recommender, or a pipeline or search that ends in one
        Of a search, the best estimator is saved. A transformer from another library needs the extra
        ``sklearn-rank[skops]``.
    path : str or path

    Examples
    --------
    >>> from sklearn_rank import Popularity
    >>> path = getfixture("tmp_path") / "model.skr"
    >>> save(Popularity().fit([("ann", "tea")]), path)
    >>> load(path).items_.tolist()
    ['tea']
    """
    model = unwrap(estimator)[1]
    if type(model) not in MODELS:
        raise TypeError(
            f"save takes one of sklearn_rank's own models, or a pipeline that ends in one, not {type(model).__name__}."
        )
    check_is_fitted(model)
    while isinstance(estimator, FrozenEstimator) or hasattr(estimator, "best_estimator_"):
        estimator = estimator.estimator if isinstance(estimator, FrozenEstimator) else estimator.best_estimator_
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        tree = {"format": FORMAT, "version": VERSION, "estimator": Writer(archive).write(estimator)}
        archive.writestr(zipfile.ZipInfo(_TREE), json.dumps(tree, separators=(",", ":")))


def load(path: PathName, trusted: Iterable[str] = ()) -> Any:
    """Read what `save` wrote. No pickle is run.

    Parameters
    ----------
    path : str or path
    trusted : list of str, optional
        For a transformer from another library: the types that skops may build beyond those it trusts anyway.
        Where one cannot be built, a warning says why, and the model serves without it.

    Returns
    -------
    estimator
    """
    with Path(path).expanduser().open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            reader = Reader(
                archive,
                Path(path).expanduser().stat().st_size,
                [trusted] if isinstance(trusted, str) else list(trusted),
            )
            tree = json.loads(reader.entry(_TREE))
            version = int(tree["version"]) if tree["format"] == FORMAT else 0
            if 0 < version <= VERSION:
                estimator = reader.read(tree["estimator"])
                require_consistent(unwrap(estimator)[1])
                return estimator
        except MemoryError:
            raise
        except Exception as error:  # whatever a damaged file provokes
            raise ValueError(
                f"{path} is not a whole sklearn-rank model: it is cut short, damaged, or another kind of file "
                f"({type(error).__name__}: {str(error)[:200]}). Copy it again, or write it with sklearn_rank.save."
            ) from error
    if version > VERSION:
        raise ValueError(f"{path} has format {version}, but this release reads up to {VERSION}. Upgrade sklearn-rank.")
    raise ValueError(f"{path} is not a sklearn-rank model. Write one with sklearn_rank.save.")
