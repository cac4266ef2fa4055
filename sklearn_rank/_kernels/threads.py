"""Runs kernels on Python threads. No pool outlives a call, so a forked process has nothing to hang on."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Self, TypeVar

import joblib

Task = TypeVar("Task")
Result = TypeVar("Result")

_usable_cores = cache(joblib.cpu_count)


def count_threads(n_threads: int | None) -> int:
    if n_threads is not None and n_threads > 0:
        return n_threads
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(_usable_cores(), int(cap)) if cap.isdecimal() and int(cap) else _usable_cores()


class Workers:
    """The calling thread and its helpers. The caller does a share, so it sees Ctrl-C after one task."""

    def __init__(self, n_threads: int | None) -> None:
        self.n_threads = count_threads(n_threads)
        self._pool = ThreadPoolExecutor(max(self.n_threads - 1, 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """The results, in the order of the tasks."""
        waiting = deque(enumerate(tasks))
        results: dict[int, Result] = {}

        def work() -> None:
            try:
                while True:
                    try:
                        number, task = waiting.popleft()
                    except IndexError:
                        return
                    results[number] = function(task)
            finally:
                waiting.clear()

        helpers = [self._pool.submit(work) for _ in range(min(self.n_threads, len(tasks)) - 1)]
        work()
        for helper in helpers:
            helper.result()
        return [results[number] for number in range(len(tasks))]
