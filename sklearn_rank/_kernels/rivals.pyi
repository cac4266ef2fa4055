from .memory import Floats, Indices, Offsets

def draw_violators(
    users: Indices,
    items: Indices,
    like_indptr: Offsets,
    liked: Indices,
    user_embeddings: Floats,
    item_embeddings: Floats,
    max_draws: int,
    seed: int,
    rivals_out: Indices,
    draws_out: Indices,
) -> None:
    """WARP: draw items until one that the user does not like scores within 1 of the like, or above it.

    Where none is found, the rival is the like itself.
    """

def draw_adaptive(
    users: Indices,
    items: Indices,
    feature_indptr: Offsets,
    features: Indices,
    values: Floats,
    feature_parameters: Floats,
    user_embeddings: Floats,
    list_indptr: Offsets,
    members: Indices,
    n_positive: Indices,
    absent_before: Indices,
    tie_order: Indices,
    rank_scale: float,
    seed: int,
    rivals_out: Indices,
) -> None:
    """Guo et al.'s Algorithm 1, for rows that hold all likes of their users, sorted by user.

    For each feature, `members` are the items that have it, by falling value, and `absent_before` counts the
    items that lack it before each member in `tie_order`. Where none is found, the rival is the like itself.
    """
