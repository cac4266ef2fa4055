"""The scale that automatic penalties are multiples of."""

import numpy as np

from .._data.interactions import Interactions


def noise_level(energy: float, shape: tuple[int, ...]) -> float:
    """The largest singular value of a random matrix of this shape, whose squared entries sum to `energy`."""
    return float(np.sqrt(energy / np.array(shape)).sum())


def occupied_shape(pairs: Interactions) -> tuple[int, ...]:
    return tuple(int(np.count_nonzero(degrees)) for degrees in pairs.degrees)
