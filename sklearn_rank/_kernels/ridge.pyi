from .memory import Floats, Indices, Offsets

def sweep(
    indptr: Offsets,
    ids: Indices,
    values: Floats,
    penalty: float,
    residuals: Floats,
    weights: Floats,
) -> None:
    """Solve for each feature's row of `weights` in turn, keeping `residuals` = targets - design @ weights.

    The design comes in compressed columns. Rows are a multiple of 8 cells.
    """
