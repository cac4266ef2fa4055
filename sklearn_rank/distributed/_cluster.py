"""The few ways in which the rest of this package talks to Dask."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import Any, TypeVar

import dask
from distributed import Client, Future, LocalCluster, get_client

Result = TypeVar("Result")

_ATTEMPTS = 5
_FAN_IN = 8
_PATIENCE = 300  # seconds to wait for a first worker


def current_client() -> Client:
    try:
        return get_client()
    except ValueError:
        raise ValueError(
            "There is no Dask client. Start one first: distributed.Client() for this machine's cores, or "
            "distributed.Client(address) for a cluster."
        ) from None


def slots(client: Client) -> list[str]:
    """Each worker's address, once for each of its threads, in turns."""
    if not (threads := client.nthreads()):
        client.wait_for_workers(1, _PATIENCE)
        threads = client.nthreads()
    return [address for turn in range(max(threads.values())) for address in sorted(threads) if turn < threads[address]]


def submit(client: Client, function: Callable[..., Any], *arguments: Any, near: str | None = None) -> Future:
    """Another worker takes the task if the one that it should be `near` is gone."""
    return client.submit(function, *arguments, pure=False, workers=near, allow_other_workers=near is not None)


def constant(client: Client, value: Any) -> Future:
    """A value that outlives any worker, since the scheduler keeps it. Dask does not look inside."""
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        return submit(client, partial(_itself, value))


def _itself(value: Any) -> Any:
    return value


def send(client: Client, value: Any, to: str) -> Future:
    """Quicker than `constant`, but lost with its worker: use it under `retried`."""
    return client.scatter([value], workers=[to], hash=False, direct=_is_direct(client))[0]


def receive(client: Client, future: Any) -> Any:
    return client.gather(future, direct=_is_direct(client))


def _is_direct(client: Client) -> bool:
    """A firewall may hide the workers of a cluster, but not those of this machine."""
    chosen = client.direct_to_workers
    return isinstance(client.cluster, LocalCluster) if chosen is None else bool(chosen)


def retried(attempt: Callable[[], Result]) -> Result:
    """Again, if a worker is lost with what was sent to it."""
    for pause in range(1, _ATTEMPTS):
        try:
            return attempt()
        except (CancelledError, OSError):
            time.sleep(pause / 4)
    return attempt()


def combined(client: Client, combine: Callable[..., Any], futures: Sequence[Future]) -> Future:
    """Reduce in a tree of fixed shape, so that the client gets one result, whichever task ends first."""
    while True:
        futures = [submit(client, combine, *futures[at : at + _FAN_IN]) for at in range(0, len(futures), _FAN_IN)]
        if len(futures) == 1:
            return futures[0]


def added(*values: Any) -> Any:
    return sum(values[1:], values[0])
