from .memory import Floats

def multiply(left: Floats, right: Floats, out: Floats, add: bool) -> None:
    """out = left @ right, or out += where `add`.

    `left` may have any strides. The rows of `right` and `out` are contiguous, and a multiple of 16 cells.
    """
