from .memory import Floats, Indices, Offsets

def deal_rows(
    indptr: Offsets,
    items: Indices,
    values: Floats,
    user_order: Indices,
    item_places: Indices,
    item_blocks: Indices,
    cursors: Offsets,
    users_out: Indices,
    items_out: Indices,
    values_out: Floats,
) -> None:
    """Go through compressed rows in `user_order`, and append each entry at the cursor of its item's block."""
