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
    adapts: bool = True,
) -> None:
    """One step for each cell, against its slope plus both its penalties times its distance from its prior.

    `floor` is added to the sum of squares. Unless it `adapts`, the step is `rate` times the slope.
    Rows are a multiple of 8 cells, or of 4 on the baseline.
    """
