from .memory import Floats

def step(
    table: Floats,
    squares: Floats,
    slopes: Floats,
    priors: Floats | None,
    row_penalties: Floats,
    column_penalties: Floats,
    rate: float,
    floor: float,
) -> None:
    """One step for each cell, against its slope plus both its penalties times its distance from its prior.

    `floor` is added to the sum of squares. Rows are a multiple of 8 cells, or of 4 on the baseline.
    """
