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
    user_priors: Floats | None,
    item_vectors: Floats,
    item_scalars: Floats,
    item_priors: Floats | None,
    rate: float,
    alpha: float,
    bias_alpha: float,
    squared: bool,
    adapts: bool = True,
) -> float:
    """One AdaGrad step for each pair, on the softmax likelihood, or on mass * (logit - target)^2 / 2.

    Vectors are (ids, heads, a multiple of N_LANES) and scalars (ids, heads, 4); users have one head, and items
    one or two. Penalties pull a vector toward its prior, or zero. Unless it `adapts`, each step is `rate`.
    Returns the summed loss, without penalties.
    """
