from .memory import Floats, Indices

def draw_rivals(
    users: Indices,
    items: Indices,
    signed_weights: Floats,
    first_item: int,
    n_items: int,
    seed: int,
    rivals_out: Indices,
) -> None:
    """For each row, a uniform draw from the items that its user has not given that row's sign.

    Where none is found, the rival is the row's own item.
    """

def add_unrated(
    users: Indices,
    items: Indices,
    masses: Floats,
    targets: Floats,
    first_user: int,
    draws: Floats,
    first_item: int,
    pool: Indices,
    inverse_chances: Floats,
    seed: int,
    users_out: Indices,
    items_out: Indices,
    masses_out: Floats,
    targets_out: Floats,
) -> int:
    """Copy the rated rows, and add for each user an expected `draws` items from the pool. Returns the total.

    Each unrated pair gets an expected mass of 1. A draw that hits a rated pair gets mass 0.
    """
