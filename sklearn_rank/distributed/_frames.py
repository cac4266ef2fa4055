"""A Dask frame of interactions, read into parts by user."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.sizeof import sizeof
from distributed import Client

from .._data.ids import IdIndex
from .._data.intake import weighted_rows
from .._data.signs import read_signs
from .._data.tables import Table, read_table
from .._data.wrappers import transform_through
from ._cluster import combined, constant, submit
from ._shuffle import Parts, Pile, count_parts, even_bounds, in_turns, regroup

_WEIGHT = "sklearn_rank weight"


class Survey(NamedTuple):
    """What some rows hold."""

    users: IdIndex
    items: IdIndex
    user_rows: np.ndarray
    signs: np.ndarray  # the distinct ones
    n_given: int  # with those of weight 0


@sizeof.register(IdIndex)
def _size(index: IdIndex) -> int:
    return int(sizeof(index.ids))


class Rows:
    """Making one reads the frame, and checks every row."""

    def __init__(self, client: Client, frame: Any, sample_weight: Any = None, transformers: Sequence[Any] = ()) -> None:
        if not isinstance(frame, dd.DataFrame):
            raise TypeError(
                f"Expected a Dask frame, such as dask.dataframe.read_parquet gives, but got {type(frame).__name__}. "
                "For rows in memory, use the model's own methods."
            )
        if isinstance(sample_weight, dd.Series):
            frame, sample_weight = frame.assign(**{_WEIGHT: sample_weight}), _WEIGHT
        elif sample_weight is not None and not (isinstance(sample_weight, str) and sample_weight in frame.columns):
            raise ValueError(
                f"sample_weight must be a Dask series, or the name of one of the columns {list(frame.columns)}, but "
                f"got {type(sample_weight).__name__} {str(sample_weight)[:40]!r}."
            )
        self.header: Table = read_table(pd.DataFrame(columns=[name for name in frame.columns if name != sample_weight]))
        self._client = client
        read = dask.delayed(partial(_read, sample_weight), pure=False)
        steps = constant(client, list(transformers))
        self._sources = client.compute([read(partition, steps) for partition in frame.to_delayed()])
        self._survey = combined(client, _merge, [submit(client, _survey_of, source) for source in self._sources])
        self.survey: Survey = self._survey.result()

    def by_user(self) -> Parts:
        """Once: the rows as they were read are then let go."""
        client, indptr = self._client, np.r_[0, np.cumsum(self.survey.user_rows)]
        bounds = even_bounds(indptr, count_parts(client, int(indptr[-1])))
        sources, self._sources = Parts(self._sources, np.zeros(len(self._sources), dtype=np.int64)), []
        return regroup(client, sources, _pile, self._survey, bounds, in_turns(client, len(bounds)))


def _read(sample_weight: str | None, partition: pd.DataFrame, transformers: list[Any]) -> tuple[Survey, Pile]:
    weights = None if sample_weight is None else partition[sample_weight]
    rows = partition if sample_weight is None else partition.drop(columns=sample_weight)
    table, weights = weighted_rows(read_table(transform_through(transformers, rows) if len(rows) else rows), weights)
    (users, user_codes), (items, item_codes), signs = table.users, table.items, read_signs(table)
    distinct = np.array([sign for sign in (-1, 0, 1) if (signs == sign).any()], dtype=np.int8)
    survey = Survey(users, items, np.bincount(user_codes, minlength=len(users)), distinct, len(partition))
    return survey, Pile(user_codes, item_codes, signs, weights)


def _survey_of(source: tuple[Survey, Pile]) -> Survey:
    return source[0]


def _merge(*surveys: Survey) -> Survey:
    users, items = (reduce(IdIndex.union, [getattr(each, side) for each in surveys]) for side in ("users", "items"))
    user_rows = np.zeros(len(users), dtype=np.int64)
    for survey in surveys:
        user_rows[users.locate(survey.users)] += survey.user_rows
    signs = np.unique(np.concatenate([survey.signs for survey in surveys]))
    return Survey(users, items, user_rows, signs, sum(survey.n_given for survey in surveys))


def _pile(source: tuple[Survey, Pile], start: int, whole: Survey) -> Pile:
    own, rows = source
    users, items = whole.users.locate(own.users), whole.items.locate(own.items)
    return rows._replace(own=users.take(rows.own), others=items.take(rows.others))
