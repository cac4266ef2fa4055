"""Sorts interactions into a grid of blocks."""

from libc.stdint cimport int32_t, int64_t


def deal_rows(
    const int64_t[::1] indptr,
    const int32_t[::1] items,
    const float[::1] values,
    const int32_t[::1] user_order,
    const int32_t[::1] item_places,
    const int32_t[::1] item_blocks,
    int64_t[::1] cursors,
    int32_t[::1] users_out,
    int32_t[::1] items_out,
    float[::1] values_out,
):
    cdef Py_ssize_t place, user, row, item, slot
    with nogil:
        for place in range(user_order.shape[0]):
            user = user_order[place]
            for row in range(indptr[user], indptr[user + 1]):
                item = items[row]
                slot = cursors[item_blocks[item]]
                cursors[item_blocks[item]] = slot + 1
                users_out[slot] = <int32_t>place
                items_out[slot] = item_places[item]
                values_out[slot] = values[row]
