"""Cython kernels: stateless functions on float32 arrays, which release the GIL.

Kernels trust their callers: indices are checked in `_data`, and shapes follow from how the callers build
their arrays. Each kernel's contract is in its `.pyi` file.
"""

import os
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING


def load(kernel: str, instructions: str) -> ModuleType:
    """The widest build of a kernel that needs no more than `instructions`."""
    order = ["avx512", "avx2", "baseline"]
    builds = (f"{__name__}.{kernel}_{name}" for name in order[order.index(instructions) :])
    if not (found := next(filter(find_spec, builds), None)):
        raise ImportError(
            f"The kernels in {os.path.dirname(__file__)} are not built. If that is a clone, run Python from another "
            "folder, or build it in place: pip install -e ."
        )
    return import_module(found)


# A universal build for macOS has only the baseline, whatever the processor.
SUPPORTED: list[str] = [
    name for name in load("cpu", "baseline").instruction_sets() if find_spec(f"{__name__}.scoring_{name}")
]
INSTRUCTIONS = os.environ.get("SKLEARN_RANK_SIMD", "").lower() or SUPPORTED[-1]
if INSTRUCTIONS not in SUPPORTED:
    raise ImportError(
        f"SKLEARN_RANK_SIMD={INSTRUCTIONS!r} is not an instruction set that this processor runs. "
        f"Unset it, or set it to one of {SUPPORTED}."
    )


def instruction_set() -> str:
    """Which kernels run: "baseline", "avx2" or "avx512". The variable ``SKLEARN_RANK_SIMD`` forces one."""
    return INSTRUCTIONS


__all__ = [
    "adagrad",
    "all_pairs",
    "cells",
    "dense",
    "item_weights",
    "layout",
    "least_squares",
    "machine",
    "pairwise",
    "pointwise",
    "ranking",
    "ridge",
    "rivals",
    "sampling",
    "scoring",
]

if TYPE_CHECKING:
    from . import (
        adagrad,
        all_pairs,
        cells,
        dense,
        item_weights,
        layout,
        least_squares,
        machine,
        pairwise,
        pointwise,
        ranking,
        ridge,
        rivals,
        sampling,
        scoring,
    )
else:
    globals().update({kernel: load(kernel, INSTRUCTIONS) for kernel in __all__})
