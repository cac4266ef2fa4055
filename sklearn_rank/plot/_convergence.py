"""The display of a fit's progress."""

from collections.abc import Sequence
from typing import Any, Self

from sklearn.utils.validation import check_is_fitted

from .._data.wrappers import unwrap
from ._display import Display


class ConvergenceDisplay(Display):
    """The training loss, or the validation score, after each epoch.

    Parameters
    ----------
    values : sequence of float
    quantity : str
        What they measure.
    name : str, optional
    """

    def __init__(self, values: Sequence[float], quantity: str, name: str | None = None) -> None:
        self.values, self.quantity, self.name = values, quantity, name

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, validation: bool | None = None, name: str | None = None, ax: Any = None, **style: Any
    ) -> Self:
        """Show the validation score where the fit had one, and else the loss; `validation` chooses one."""
        model = unwrap(estimator)[1]
        check_is_fitted(model)
        own_name = type(model).__name__
        if not hasattr(model, "loss_curve_"):
            raise ValueError(f"{own_name} is not learned in epochs, so it has no convergence to show.")
        if validation and not model.validation_scores_:
            raise ValueError("The fit had no validation rows. Pass X_val to fit, or set early_stopping=True.")
        curve = model.validation_scores_, f"Validation {model.scoring}"
        if validation is False or not model.validation_scores_:
            curve = model.loss_curve_, "Training loss"
        return cls(*curve, own_name if name is None else name).plot(ax, **style)

    def _draw(self, ax: Any, style: dict[str, Any]) -> Any:
        (line,) = ax.plot(range(1, len(self.values) + 1), self.values, **{"marker": "."} | style)
        ax.xaxis.get_major_locator().set_params(integer=True)
        ax.set(xlabel="Epoch", ylabel=self.quantity)
        return line
