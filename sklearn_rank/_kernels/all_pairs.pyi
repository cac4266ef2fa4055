from .memory import Floats, Indices, Offsets

N_LANES: int

def gradients(
    indptr: Offsets,
    items: Indices,
    masses: Floats,
    targets: Floats,
    first_item: int,
    intercepts: Floats,
    user_table: Floats,
    item_table: Floats,
    user_slopes_out: Floats,
    item_slopes_out: Floats,
    for_users: bool,
    for_items: bool,
    n_components: int,
) -> float:
    """The loss over all pairs of the two tables, and its slopes for the sides that are asked for.

    The rated pairs come in compressed rows, each ascending, with items numbered from `first_item`. A table is
    (ids, heads, width + N_LANES): a vector padded to `width`, a multiple of N_LANES; its bias; zeros.
    """
