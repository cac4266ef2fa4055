from .memory import Floats, Indices

N_LANES: int

def score_rows(user_vectors: Floats, item_panels: Floats, scores_out: Floats) -> None:
    """Every user's dot product with every item. Panels are (panels, components, 2 * N_LANES)."""

def score_pairs(user_vectors: Floats, item_vectors: Floats, users: Indices, items: Indices, scores_out: Floats) -> None:
    """The dot product of each pair. The index -1 means a table's last row."""

def net_preference(like_logits: Floats, dislike_logits: Floats, dislike_cost: float) -> None:
    """Overwrite the like logits with P(like) - dislike_cost * P(dislike). Rows are a multiple of N_LANES."""

def two_steps(
    seen: Floats,
    like_logits: Floats,
    lengths: Floats,
    softness: float,
    slope: float,
    intercept: float,
    dislike_cost: float,
) -> None:
    """Overwrite each seen score s with P(seen) * (P(like) - dislike_cost * P(dislike)).

    P(seen) is ((s + sqrt(s^2 + e^2)) / 2)^1.25, with e = softness * the column's length + 0.001. P(like) is
    sigmoid(slope * logit + intercept). It goes over as many columns as have lengths, a multiple of N_LANES.
    """
