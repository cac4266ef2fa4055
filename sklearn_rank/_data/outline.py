"""A history whose rows are elsewhere: on a cluster, or, once the model was saved, nowhere."""

from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from .ids import Codes, IdIndex
from .interactions import Interactions, Tally
from .signs import Signs


@dataclass(frozen=True, kw_only=True)
class Outline(Interactions):
    """All that grows with the ids, and nothing that grows with the rows. Whatever reads rows here gets an error."""

    item_codes: Codes = field(init=False, repr=False)
    signs: Signs = field(init=False, repr=False)
    item_degrees: NDArray[np.intp] = field()
    item_likes: NDArray[np.float32] = field()
    tally: Tally = field()

    def __getattr__(self, name: str) -> NoReturn:
        if name not in ("item_codes", "signs"):
            raise AttributeError(name)
        raise ValueError(
            "This needs all the training rows, which a distributed fit leaves on the cluster. Use recommend, evaluate "
            "or fit (with warm_start) from sklearn_rank.distributed; or, if the rows fit here, "
            "sklearn_rank.distributed.gather(model)."
        )

    def __len__(self) -> int:
        return int(self.indptr[-1])

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Outline, **self.arguments()), ()

    def arguments(self) -> dict[str, Any]:
        """What makes a plain outline, which is all that can be pickled or saved."""
        return {each.name: getattr(self, each.name) for each in fields(Outline) if each.init}

    def holding(self, users: Codes | None) -> Interactions:
        self.refuse_detached()

    def refuse_detached(self) -> NoReturn:
        raise ValueError(
            "This model was fitted on a cluster, and since it was saved, pickled or its client closed, it does not "
            "know what its users have seen. Call sklearn_rank.distributed.attach(model, training_frame). A model "
            "from sklearn_rank.distributed.gather(model) keeps that knowledge."
        )

    def degrees_of(self, users: Codes) -> NDArray[np.int64]:
        return self.indptr[users + 1] - self.indptr[users]

    def filled(self, users: Codes, *rows: Any) -> Interactions:
        """With the rows of some users, by ascending codes and as `with_rows` takes them, and with no others."""
        degrees = np.zeros(len(self.users), dtype=np.int64)
        degrees[users] = self.degrees_of(users)
        history = self.with_rows(np.r_[0, np.cumsum(degrees)], *rows)
        vars(history).update(item_degrees=self.item_degrees, item_likes=self.item_likes)  # these stay everybody's
        return history

    def among(self, users: IdIndex, items: IdIndex) -> Self:
        return self.with_ids_of(self._shell().among(users, items))

    def without_cold(self) -> Self:
        return self.with_ids_of(self._shell().without_cold())

    def with_ids_of(self, other: Interactions) -> Self:
        """The same counts, with another's ids and features."""
        users, items = self.users.locate(other.users), self.items.locate(other.items)
        return replace(
            self,
            users=other.users,
            items=other.items,
            designs=other.designs,
            _warm=other._warm,
            indptr=np.r_[0, np.cumsum(np.append(np.diff(self.indptr), 0)[users])],
            item_degrees=np.append(self.item_degrees, 0)[items],
            item_likes=np.append(self.item_likes, np.float32(0))[items],
        )

    def _shell(self) -> Interactions:
        no_rows = np.zeros_like(self.indptr), np.empty(0, np.int32), np.empty(0, np.int8), None
        return Interactions(self.users, self.items, *no_rows, self.designs, self._warm)
