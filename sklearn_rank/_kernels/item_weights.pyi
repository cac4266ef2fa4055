from .memory import Floats, Indices, Offsets

def add_gram(
    column_indptr: Offsets,
    rows: Indices,
    column_values: Floats,
    row_indptr: Offsets,
    columns: Indices,
    row_values: Floats,
    first: int,
    last: int,
    gram: Floats,
) -> None:
    """Add rows `first` to `last` of the lower triangle of X.T @ X. X comes by columns, and by sorted rows."""

def score_rows(
    indptr: Offsets, inputs: Indices, values: Floats, weights: Floats, users: Indices, scores_out: Floats
) -> None:
    """Those users' compressed rows, times `weights`; zeros for -1. Both widths are a multiple of 8."""

def score_pairs(
    indptr: Offsets,
    inputs: Indices,
    values: Floats,
    weights: Floats,
    users: Indices,
    items: Indices,
    scores_out: Floats,
) -> None:
    """Single cells of the same product."""
