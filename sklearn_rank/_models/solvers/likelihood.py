"""The objective that the logistic and softmax models share."""

from collections.abc import Callable
from dataclasses import dataclass

from ..._kernels.memory import Floats
from .tables import AnyTable, GridSolver

Terms = Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Likelihood:
    """Minimise, over pairs, mass * log(1 + sum(exp(logits))) - sum(targets * logits), plus L2 penalties.

    `terms` maps the signed weights of the rated pairs to their masses and targets. With two heads, a positive
    target belongs to the first and a negative one to the second. Where `all_pairs`, every other pair takes
    part too, with mass 1 and no target.
    """

    terms: Terms
    all_pairs: bool
    alpha: float
    bias_alpha: float

    def per_row(self, data_loss: float, solver: GridSolver[AnyTable]) -> float:
        """The whole objective, over the number of rated pairs."""
        penalty = sum(table.penalty(self.alpha, self.bias_alpha) for table in (solver.users, solver.items))
        return (data_loss + penalty) / solver.n_rows
