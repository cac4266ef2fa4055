import numpy as np
from numpy.typing import NDArray

from .memory import Offsets

# Cell i is text[offsets[i] : offsets[i + 1]], as in Arrow. Each function says whether every cell was of its kind.

def read_integers(offsets: Offsets, text: NDArray[np.uint8], out: NDArray[np.int64]) -> bool:
    """Up to 18 digits, without a leading zero."""

def read_decimals(offsets: Offsets, text: NDArray[np.uint8], out: NDArray[np.float64]) -> bool:
    """Such as 4, -1 and 3.50, in up to 15 characters."""

def are_bare(offsets: Offsets, text: NDArray[np.uint8], other: bytes) -> bool:
    """One line that starts and ends in visible ASCII, does not start with "#", and is not `other`."""
