"""How time and memory grow, on generated data. These are sections of `benchmarks.speed`."""

import gc
import resource
import tempfile
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from scipy import sparse

from sklearn_rank import BPRMF, FM, MF, PRFM, SMF, TCMF, TCMF1, GAUCOpt, RankFM, SignedALS
from sklearn_rank.datasets import make_interactions

from .timing import duration, header, race, row

EPOCHS = 5
THREADS = 2
MOVIELENS = np.array([6_000, 3_700, 800_000])
SETTINGS = {"n_components": 64, "max_iter": EPOCHS, "tol": None, "random_state": 0}


def bytes_beyond_the_model(fit):
    gc.collect()
    tracemalloc.start()
    model = fit()
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del model
    return peak - kept


def growth():
    small, large = (make_interactions(*(times * MOVIELENS), random_state=0).interactions for times in (1, 10))
    models = [
        partial(SignedALS, alpha=0.44),
        *(partial(model) for model in (BPRMF, MF, GAUCOpt, TCMF, FM, RankFM, PRFM)),
    ]
    header("ten times the rows, users and items", "a fit", "times as long (at most 14)", "peak bytes a row (under 60)")
    for model in models + [partial(model, solver="sampled") for model in (TCMF1, SMF)]:

        def fit(rows, model=model):
            return model(n_threads=1, **SETTINGS | {"max_iter": 20}).fit(rows)

        times = race({"small": partial(fit, small), "large": partial(fit, large)}, rounds=1)
        ratio = times["large"] / min(times["small"], race({0: partial(fit, small)}, rounds=1)[0])
        size = bytes_beyond_the_model(
            lambda model=model: model(n_threads=THREADS, **SETTINGS | {"max_iter": 1}).fit(large)
        ) / len(large)
        row(
            f"`{model.func.__name__}`",
            duration(times["large"]),
            f"{ratio:.1f}{' MISSED' * (ratio > 14)}",
            f"{size:.0f}{' MISSED' * (size >= 60)}",
        )


def fit_alone(contender, path):
    """In a process of its own, whose peak memory includes the rows and the libraries. Peers start from a matrix."""
    rows = np.load(path)
    if contender.startswith("SignedALS"):
        fit = partial(
            SignedALS(alpha=0.44, n_threads=THREADS, **SETTINGS).fit, rows if "signed" in contender else rows[:, :2]
        )
    else:
        from . import peers

        matrix = sparse.csr_matrix((np.ones(len(rows), dtype=np.float32), (rows[:, 0], rows[:, 1])))
        del rows
        fit = {
            "irspack": partial(peers.irspack_als, matrix, EPOCHS, THREADS),
            "implicit": partial(peers.implicit_als, matrix, 1.5, 30, peers.FACTORS, EPOCHS, THREADS),
        }[contender]
    started = time.perf_counter()
    fit()
    return time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def generate(n_rows, path):
    np.save(
        path, make_interactions(n_rows // 100, n_rows // 500, n_rows, random_state=0).interactions.to_numpy(np.int32)
    )


def alone(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def scale():
    contenders = "SignedALS", "SignedALS, signed", "irspack", "implicit"
    header("rows", *contenders, "speed-up (at least 2 for the last)")
    with tempfile.TemporaryDirectory() as folder:
        for n_rows in (10**6, 10**7, 10**8):
            alone(generate, n_rows, path := Path(folder, "rows.npy"))
            found = {name: alone(fit_alone, name, path) for name in contenders}
            ratio = min(found["irspack"][0], found["implicit"][0]) / found["SignedALS"][0]
            cells = (f"{duration(seconds)}, {size:.1f} GB" for seconds, size in found.values())
            missed = n_rows == 10**8 and (ratio < 2 or found["SignedALS, signed"][1] >= 12)
            row(f"{n_rows:,}", *cells, f"{ratio:.2f}x{' MISSED' * missed}")
