from .memory import Floats, Indices

N_LANES: int

def descend(
    users: Indices,
    items: Indices,
    masses: Floats,
    targets: Floats,
    intercepts: Floats,
    user_vectors: Floats,
    user_scalars: Floats,
    item_vectors: Floats,
    item_scalars: Floats,
    rate: float,
    alpha: float,
    bias_alpha: float,
) -> float:
    """One AdaGrad step for each pair, on the softmax likelihood.

    Vectors are (ids, heads, a multiple of N_LANES) and scalars (ids, heads, 4); users have one head, and items
    one or two. Returns the summed loss, without penalties.
    """
