"""The parameters of a factor model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._data.design import Design
from .._data.ids import IdIndex
from .._data.interactions import Interactions
from .._kernels.memory import Floats
from .._ranking.scores import COLUMN_MULTIPLE, DotProducts

_MAX_PARAMETER = 1e3  # no useful score is made of terms this large
MAX_CELLS = 4 * 10**9  # of all vectors: 16 GB, of which a fit holds about three copies


class Side(NamedTuple):
    """A row for each user, item or feature. An item has one head for each logit that the model predicts."""

    vectors: Floats  # (rows, heads, components)
    biases: Floats  # (rows, heads)
    squares: Floats  # (rows, heads, any): AdaGrad's memory, from which a warm start goes on

    @classmethod
    def of(cls, vectors: Floats, biases: Floats | None = None) -> "Side":
        biases = np.zeros(vectors.shape[:2], dtype=np.float32) if biases is None else biases
        return cls(vectors, biases, np.zeros((*biases.shape, 1), dtype=np.float32))

    def take(self, rows: NDArray[Any]) -> "Side":
        """Some rows, in which -1 gives zeros."""
        side = Side(*(array[rows] if len(array) else np.zeros((len(rows), *array.shape[1:]), "f") for array in self))
        for array in side:
            array[rows < 0] = 0
        return side

    def flat(self) -> Floats:
        """A row for each id: its vectors, then its biases."""
        n_rows, n_heads, n_components = self.vectors.shape
        return np.hstack([self.vectors.reshape(n_rows, n_heads * n_components), self.biases])

    def with_flat(self, rows: Floats) -> "Side":
        n_heads = self.biases.shape[1]
        return Side(rows[:, :-n_heads].reshape(self.vectors.shape), rows[:, -n_heads:], self.squares)

    def copy_from(self, other: "Side") -> None:
        self.vectors[:], self.biases[:] = other.vectors, other.biases
        if other.squares.shape[1:] == self.squares.shape[1:]:  # another solver's memory is of no use
            self.squares[:] = other.squares

    def summed_by(self, design: sparse.csr_array) -> tuple[Floats, Floats]:
        """The vectors and biases that these rows, as weights of features, give the rows of a design."""
        n_rows, n_heads, n_components = self.vectors.shape
        vectors = design @ self.vectors.reshape(n_rows, n_heads * n_components)
        return vectors.reshape(-1, n_heads, n_components), design @ self.biases


@dataclass(frozen=True)
class Factors:
    """logit[head] = user vector . item vector[head] + user bias + item bias[head] + intercept[head]

    The users' and items' rows already include what their features contribute.
    """

    users: Side
    items: Side
    intercepts: Floats
    features: tuple[Side | None, Side | None] = (None, None)  # the users' and the items'

    def __reduce__(self) -> tuple[Any, ...]:
        return Factors, (self.users, self.items, self.intercepts, self.features)

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.users, self.items

    @property
    def parts(self) -> tuple["Factors", ...]:
        return (self,)

    def with_parts(self, parts: Sequence["Factors"], history: Interactions) -> "Factors":
        return parts[0]

    def with_users(self, users: Side) -> "Factors":
        """For other users, without laying out the items again."""
        factors, table = replace(self, users=users), _table(users, 0, -2, 0)
        vars(factors)["logits"] = [head.with_users(table) for head in self.logits]
        vars(factors)["item_lengths"] = self.item_lengths
        return factors

    @cached_property
    def item_lengths(self) -> Floats:
        """Followed by zeros, for unknown items (-1) and for a block's padding."""
        vectors = self.items.vectors[:, 0]
        return np.pad(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), (0, COLUMN_MULTIPLE))

    @cached_property
    def logits(self) -> list[DotProducts]:
        """For each head."""
        users = _table(self.users, 0, -2, 0)
        return [DotProducts(users, _table(self.items, head, -1, value)) for head, value in enumerate(self.intercepts)]

    @cached_property
    def cosines(self) -> DotProducts:
        """Between items."""
        directions = np.pad(unit_rows(self.items.vectors[:, 0]), ((0, 1), (0, 0)))
        return DotProducts(directions, directions)


def _table(side: Side, head: int, bias_column: int, intercept: float) -> Floats:
    """Biases become two more columns, and a last row of zeros is the prior."""
    rows = np.zeros((len(side.vectors) + 1, side.vectors.shape[2] + 2), dtype=np.float32)
    rows[:-1, :-2], rows[:, -2:] = side.vectors[:, head], 1
    rows[:, bias_column] = np.append(side.biases[:, head], np.float32(0)) + intercept
    return rows


def unit_rows(vectors: Floats) -> Floats:
    return vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors).clip(1e-30))[:, None]


def is_bounded(*tables: Floats) -> bool:
    return all(table.min(initial=0) > -_MAX_PARAMETER and table.max(initial=0) < _MAX_PARAMETER for table in tables)


def random_factors(
    interactions: Interactions,
    intercepts: Floats,
    n_components: int,
    scale: float,
    feature_scale: float,
    rng: np.random.Generator,
) -> Factors:
    """Random vectors for the ids with history, so that the others change no draw."""
    n_features = sum(len(design.columns) for design in interactions.designs if design)
    if (n_rows := len(interactions.users) + len(interactions.items) + n_features) * n_components > MAX_CELLS:
        raise ValueError(
            f"{n_rows:,} users, items and features with {n_components:,} components each are more than the limit of "
            f"{MAX_CELLS:,} numbers. Lower n_components, or leave out the rarest ids."
        )

    def side(drawn: Any, n_heads: int, scale: float) -> Side:
        vectors = np.zeros((len(drawn), n_heads, n_components), dtype=np.float32)
        if scale and drawn.all():
            rng.standard_normal(dtype=np.float32, out=vectors)
            vectors *= scale
        elif scale:
            vectors[drawn] = scale * rng.standard_normal((drawn.sum(), n_heads, n_components), dtype=np.float32)
        return Side.of(vectors)

    heads = 1, len(intercepts)
    users, items = (side(warm, n_heads, scale) for warm, n_heads in zip(interactions.warm, heads, strict=True))
    of_users, of_items = (
        side(np.ones(len(design.columns), dtype=bool), n_heads, feature_scale) if design else None
        for design, n_heads in zip(interactions.designs, heads, strict=True)
    )
    return Factors(users, items, intercepts, (of_users, of_items))


def carry_over(
    fresh: Factors, interactions: Interactions, fitted: Factors, history: Interactions, name: str = "n_components"
) -> Factors:
    """The fitted rows for the ids and features that have them, and fresh rows for the others."""
    before, now = fitted.users.vectors.shape[2], fresh.users.vectors.shape[2]
    if before != now:
        raise ValueError(
            f"warm_start cannot change {name} from {before} to {now}. Set it back, or set warm_start=False."
        )

    def merged(new: Side, old: Side, rows: Any) -> Side:
        side, fresh = old.take(rows), rows < 0
        side.vectors[fresh], side.biases[fresh] = new.vectors[fresh], new.biases[fresh]
        return side

    def by_id(new: Side, old: Side, ids: IdIndex, old_ids: IdIndex, was_warm: Any) -> Side:
        rows = old_ids.locate(ids)
        return merged(new, old, np.where(was_warm[rows], rows, -1))

    def by_name(new: Side | None, old: Side | None, design: Design | None, old_design: Design | None) -> Side | None:
        return merged(new, old, old_design.locate(design)) if new and old and design and old_design else new

    of_users, of_items = map(by_name, fresh.features, fitted.features, interactions.designs, history.designs)
    return Factors(
        by_id(fresh.users, fitted.users, interactions.users, history.users, history.warm[0]),
        by_id(fresh.items, fitted.items, interactions.items, history.items, history.warm[1]),
        fresh.intercepts,
        (of_users, of_items),
    )
