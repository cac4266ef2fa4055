"""Builds each Cython kernel once per instruction set; `sklearn_rank._kernels` picks one at import."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCE = Path("sklearn_rank/_kernels")
GENERATED = Path("build/kernels")
SHARED = "sklearn_rank._kernels._cyutility"  # one copy of Cython's memoryview code, for a shorter build

# AVX-512 pays in matrix products and scans. Row-by-row updates wait on memory instead.
KERNELS = {
    "cells": ["baseline"],
    "cpu": ["baseline"],
    "layout": ["baseline"],
    "sampling": ["baseline"],
    "pairwise": ["baseline", "avx2"],
    "pointwise": ["baseline", "avx2"],
    "adagrad": ["baseline", "avx2"],
    "item_weights": ["baseline", "avx2"],
    "least_squares": ["baseline", "avx2"],
    "machine": ["baseline", "avx2"],
    "ridge": ["baseline", "avx2"],
    "rivals": ["baseline", "avx2"],
    "all_pairs": ["baseline", "avx2", "avx512"],
    "dense": ["baseline", "avx2", "avx512"],
    "scoring": ["baseline", "avx2", "avx512"],
    "ranking": ["baseline", "avx2", "avx512"],
}

if sysconfig.get_platform().startswith("win"):
    COMMON = ["/O2"]
    FLAGS = {"baseline": [], "avx2": ["/arch:AVX2"], "avx512": ["/arch:AVX512"]}
else:
    COMMON = ["-O3", "-g0", "-fno-math-errno", "-ffp-contract=off", "-fno-wrapv"]
    FLAGS = {"baseline": [], "avx2": ["-mavx2", "-mfma"], "avx512": ["-mavx512f", "-mfma"]}
IS_X86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))
CHECKED = os.environ.get("SKLEARN_RANK_BOUNDSCHECK") == "1"


def extension(kernel: str, instructions: str) -> Extension:
    # Cython names a module after its file, so each build gets a one-line file of its own.
    wrapper = GENERATED / f"{kernel}_{instructions}.pyx"
    text = f'include "{kernel}.pyx"  # bounds checks: {CHECKED}\n'
    if not wrapper.exists() or wrapper.read_text() != text:
        wrapper.write_text(text)
    return Extension(
        f"sklearn_rank._kernels.{wrapper.stem}",
        [str(wrapper)],
        include_dirs=[str(SOURCE)],
        depends=[str(SOURCE / "simd.h")],
        extra_compile_args=COMMON + FLAGS[instructions],
    )


GENERATED.mkdir(parents=True, exist_ok=True)
extensions = [
    extension(kernel, instructions)
    for kernel, builds in KERNELS.items()
    for instructions in (builds if IS_X86 else ["baseline"])
]
setup(
    ext_modules=cythonize(
        [*extensions, Extension(SHARED, [str(GENERATED / "_cyutility.c")], extra_compile_args=COMMON)],
        include_path=[".", str(SOURCE)],
        shared_utility_qualified_name=SHARED,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
