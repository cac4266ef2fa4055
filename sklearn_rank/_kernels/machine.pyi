from .memory import Floats, Indices, Offsets

N_LANES: int

def squared_norms(parameters: Floats, norms_out: Floats) -> None:
    """Of each row's vector."""

def embed(
    indptr: Offsets,
    features: Indices,
    values: Floats,
    parameters: Floats,
    squared_norms: Floats,
    score_cell: int,
    embeddings_out: Floats,
) -> None:
    """For each row of a design: the sum of its features' vectors, and its own part of the score.

    That part is its features' weights and their interactions with each other. `score_cell` is 1 for users and 2
    for items.
    """

def gather_pulls(
    rows: Indices,
    others: Indices,
    slopes: Floats,
    other_embeddings: Floats,
    first_row: int,
    embeddings: Floats,
    pulls_out: Floats,
) -> None:
    """From the slopes of pairs, the pull on each embedding in a range: what `back_propagate` spreads.

    With g the sum of an id's slopes, it is (the sum of slope * other vector, plus g * own vector; g).
    """

def back_propagate(
    indptr: Offsets, ids: Indices, values: Floats, pulls: Floats, parameters: Floats, slopes_out: Floats
) -> None:
    """The slope of the loss along some parameters, whose features come in compressed columns."""
