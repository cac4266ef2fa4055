from .memory import Floats, Indices

N_LANES: int

def descend(
    users: Indices,
    items: Indices,
    rivals: Indices,
    signed_weights: Floats,
    user_vectors: Floats,
    user_scalars: Floats,
    user_priors: Floats | None,
    item_vectors: Floats,
    item_scalars: Floats,
    item_priors: Floats | None,
    rate: float,
    user_alpha: float,
    item_alpha: float,
    rival_alpha: float,
    bias_alpha: float,
    hinge: bool,
    learn_biases: bool,
    adapts: bool = True,
) -> float:
    """One AdaGrad step for each triple, on the logistic or hinge loss of sign * (item's score - rival's).

    Vectors are (ids, 1, a multiple of N_LANES) and scalars (ids, 1, 4). A triple whose rival is its item is
    skipped. Penalties pull a vector toward its prior, or zero. Unless it `adapts`, each step is `rate`.
    Returns the summed loss, without penalties.
    """
