"""Fits on two worker processes, beside the same fits on two threads. This is a section of `benchmarks.speed`."""

import os
import resource
import signal
import tempfile
import threading
import time
from hashlib import sha256
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client, LocalCluster

from sklearn_rank import TCMF, SignedALS, distributed
from sklearn_rank.datasets import make_interactions

from .scale import THREADS, alone
from .timing import duration, header, row

SIZES = 10**6, 10**7, 5 * 10**7
MEMORY_LIMIT = 1.6e9  # of each worker
FILE_ROWS = 2_000_000


def generate(n_rows, folder):
    """In random order, so that every row has to move."""
    rows = make_interactions(n_rows // 100, n_rows // 500, n_rows, random_state=0).interactions
    order = np.random.default_rng(0).permutation(n_rows)
    for at, some in enumerate(np.array_split(order, max(n_rows // FILE_ROWS, 4))):
        rows.iloc[some].to_parquet(Path(folder, f"{at:03}.parquet"), index=False)


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def watched(cls, epochs, before_epoch=lambda epoch: None):
    """The default model, which also notes each epoch's seconds and its bytes on the loopback."""

    class Watched(cls):
        def _checked_epoch(self, solver, epoch, *arguments):
            before_epoch(epoch)
            started, sent = time.perf_counter(), psutil.net_io_counters().bytes_sent
            loss = super()._checked_epoch(solver, epoch, *arguments)
            epochs.append((time.perf_counter() - started, psutil.net_io_counters().bytes_sent - sent))
            return loss

    return Watched(n_threads=THREADS, random_state=0)


def outcome(model, started, epochs):
    seconds, peak = time.perf_counter() - started, peak_gigabytes()
    scores = model.predict(np.c_[model.users_, np.resize(model.items_, len(model.users_))])
    return {"time": seconds, "epoch": np.median(epochs, axis=0), "peak": peak, "bits": sha256(scores).hexdigest()}


def on_one_machine(cls, folder):
    started, epochs = time.perf_counter(), []
    return outcome(watched(cls, epochs).fit(pd.read_parquet(folder)), started, epochs)


def on_a_cluster(cls, folder, kill_in_epoch=None):
    options = {"threads_per_worker": 1, "memory_limit": MEMORY_LIMIT, "host": "127.0.0.1", "dashboard_address": None}
    options |= {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}, "silence_logs": 50}
    with LocalCluster(n_workers=THREADS, **options) as cluster, Client(cluster) as client:
        pids = client.run(os.getpid)

        def before_epoch(epoch):
            if epoch == kill_in_epoch:
                threading.Timer(epochs[-1][0] / 2, os.kill, (min(pids.values()), signal.SIGKILL)).start()

        started, epochs = time.perf_counter(), []
        found = outcome(distributed.fit(watched(cls, epochs, before_epoch), dd.read_parquet(folder)), started, epochs)
        peaks = client.run(peak_gigabytes)
        assert len(pids.keys() - peaks.keys()) == bool(kill_in_epoch), "a worker died, or the victim did not"
        return found | {"worker": max(peaks.values())}


def cluster():
    header(
        *("rows", "model", "one machine", "cluster", "ratio (at most 2 for the most rows)", "an epoch on each"),
        *("moved an epoch", "peak GB: one machine, client, worker", "with a worker killed", "same bits"),
    )
    for n_rows in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            alone(generate, n_rows, folder)
            for cls in (SignedALS, TCMF):
                near, far = alone(on_one_machine, cls, folder), alone(on_a_cluster, cls, folder)
                hurt, ratio = alone(on_a_cluster, cls, folder, 5), far["time"] / near["time"]
                row(
                    *(f"{n_rows:,}", f"`{cls.__name__}`", duration(near["time"]), duration(far["time"])),
                    f"{ratio:.2f}{' MISSED' * (n_rows == SIZES[-1] and ratio > 2)}",
                    f"{duration(near['epoch'][0])}, {duration(far['epoch'][0])}",
                    f"{far['epoch'][1] / 1e6:,.0f} MB",
                    f"{near['peak']:.1f}, {far['peak']:.1f}, {far['worker']:.1f}",
                    duration(hurt["time"]),
                    "yes" if near["bits"] == far["bits"] == hurt["bits"] else "NO",
                )
