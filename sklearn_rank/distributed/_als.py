"""`SignedALS` on a cluster: each part of the users, or of the items, is solved where its rows lie."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
from distributed import Client, Future, as_completed

from .._data.ids import IdIndex
from .._data.interactions import Interactions
from .._kernels.memory import Floats, Offsets, aligned_copy
from .._kernels.threads import Workers
from .._models.als.rows import Entries, Rows, Scales, Step, Unknowns, tasks_of
from ._cluster import constant, receive, retried, send, submit
from ._shuffle import Parts, Pile, count_parts, even_bounds, in_turns, joined, regroup
from ._spread import Spread


class SpreadRows:
    def __init__(self, indptr: Offsets, parts: Parts) -> None:
        self._indptr, self._parts, self._client = indptr, parts.futures, parts.futures[0].client
        self._ranges = [slice(*ends) for ends in pairwise(parts.bounds.tolist())]

    def tasks(self) -> list[slice]:
        return tasks_of(self._indptr)

    def masses(self, scales: Scales) -> Floats:
        return np.concatenate(self._client.gather(self._client.map(partial(_masses, scales), self._parts, pure=False)))

    def opinions(self, stride: int) -> Entries:
        client = self._client
        before = np.cumsum([0, *client.gather(client.map(_count_opinions, self._parts, pure=False))]).tolist()
        tasks = zip(self._parts, before, self._ranges, strict=False)
        found = client.gather(
            [submit(client, _opinions, part, stride, -n % stride, ids.start) for part, n, ids in tasks]
        )
        return Entries._make(joined(*found))

    def solve(self, step: Step, unknowns: Callable[[slice], Unknowns], workers: Workers) -> float:
        client, prepared, losses = self._client, dict[int, Unknowns](), dict[int, float]()

        def attempt() -> None:
            homes = in_turns(client, len(self._parts))
            shared, running = _on_each(client, step, homes), {}
            for at in sorted({*range(len(self._parts))} - losses.keys()):
                if at not in prepared:
                    prepared[at] = unknowns(self._ranges[at])
                own = send(client, prepared[at], homes[at])
                running[submit(client, _solve, self._parts[at], shared[homes[at]], own, near=homes[at])] = at
            for future in as_completed(running, raise_errors=False):
                at = running.pop(future)
                prepared[at].vectors[:], losses[at] = receive(client, future)
                del prepared[at]

        retried(attempt)
        return sum(losses[at] for at in sorted(losses))


def spread_sides(pairs: Spread) -> tuple[SpreadRows, SpreadRows]:
    """For pairs in which every id has history."""
    client, indptr = pairs.client, np.r_[0, np.cumsum(pairs.item_degrees)]
    bounds = even_bounds(indptr, count_parts(client, len(pairs)))
    users, items = (IdIndex(np.arange(len(ids), dtype=np.int32), ids.role) for ids in (pairs.users, pairs.items))
    shared = constant(client, (items, users))
    by_item = regroup(client, pairs.parts, _turned, shared, bounds, in_turns(client, len(bounds)))
    return SpreadRows(pairs.indptr, pairs.parts), SpreadRows(indptr, by_item)


def _on_each(client: Client, step: Step, homes: list[str]) -> dict[str, Future]:
    sent = send(client, step, homes[0])  # the other workers copy it from there
    return {home: submit(client, _realigned, sent, near=home) for home in set(homes)}


def _realigned(step: Step) -> Step:
    """As it comes from the network, each of the table's rows straddles one more cache line."""
    return step._replace(against=step.against._replace(table=aligned_copy(step.against.table)))


def _turned(part: Interactions, start: int, shared: object) -> Pile:
    return Pile(part.item_codes, part.user_codes() + np.int32(start), part.signs, part.weights)


def _masses(scales: Scales, part: Interactions) -> Floats:
    return Rows.by_user(part).masses(scales)


def _count_opinions(part: Interactions) -> int:
    return int(np.count_nonzero(part.signs))


def _opinions(part: Interactions, stride: int, first: int, start: int) -> Entries:
    entries = Rows.by_user(part).opinions(stride, first)
    return entries._replace(own=entries.own + start)


def _solve(part: Interactions, step: Step, unknowns: Unknowns) -> tuple[Floats, float]:
    unknowns = unknowns._replace(vectors=aligned_copy(unknowns.vectors))  # a copy, so that the task can be run again
    return unknowns.vectors, step.take(Rows.by_user(part), slice(0, len(part.users)), unknowns)
