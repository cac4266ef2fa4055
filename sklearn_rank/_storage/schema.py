"""The only classes that a file can name. These names, and the classes' fields, are the format.

To rename a class, keep its name here. To change its fields, raise the version, and convert older trees on loading.
"""

import datetime
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import pandas as pd

from .._data.design import Design
from .._data.encoder import Bins, FeatureEncoder, Tags, Words
from .._data.ids import IdIndex
from .._data.interactions import Interactions, Tally
from .._data.outline import Outline
from .._data.ratings import RatingsToSigns
from .._data.side_features import SideFeatures
from .._data.signs import Thresholds
from .._models.als.folding import ALSFolder, OpinionPrior
from .._models.als.opinion import OpinionObjective
from .._models.als.seen import SeenObjective
from .._models.als.two_steps import Opinion, TwoSteps
from .._models.catalogue import MODELS
from .._models.cold import ColdMap
from .._models.ease import ItemWeights
from .._models.factors import Factors, Side
from .._models.live.folding import Folder
from .._models.live.stack import Layer, Ledger, Snapshot, Stack
from .._models.live.votes import VoteFolder
from .._models.popularity import ItemScores
from .._models.solvers.coupled import CoupledFactors

__all__ = ["MODELS"]

ESTIMATORS: dict[str, type] = {cls.__name__: cls for cls in (*MODELS, FeatureEncoder, RatingsToSigns, SideFeatures)}
PRIVATE_STATE = "_fitted", "_seed", "_columns"  # of estimators, beside the attributes that end in "_"

# Dataclasses and named tuples.
RECORDS: dict[str, type] = {
    "als folder": ALSFolder,
    "bins": Bins,
    "cold map": ColdMap,
    "coupled factors": CoupledFactors,
    "design": Design,
    "factors": Factors,
    "folder": Folder,
    "ids": IdIndex,
    "interactions": Interactions,
    "item scores": ItemScores,
    "item weights": ItemWeights,
    "layer": Layer,
    "ledger": Ledger,
    "opinion": Opinion,
    "opinion objective": OpinionObjective,
    "opinion prior": OpinionPrior,
    "outline": Outline,
    "seen objective": SeenObjective,
    "side": Side,
    "snapshot": Snapshot,
    "stack": Stack,
    "tags": Tags,
    "tally": Tally,
    "thresholds": Thresholds,
    "two steps": TwoSteps,
    "vote folder": VoteFolder,
    "words": Words,
}

COLLECTIONS: dict[str, type] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}

# What the cells of a frame may hold, written with str: each type, and how it is read back.
TEXTS: dict[str, tuple[type, Callable[[str], Any]]] = {
    "date": (datetime.date, datetime.date.fromisoformat),
    "datetime": (datetime.datetime, datetime.datetime.fromisoformat),
    "decimal": (Decimal, Decimal),
    "missing": (type(pd.NA), lambda _: pd.NA),
    "no time": (type(pd.NaT), lambda _: pd.NaT),
    "timedelta": (pd.Timedelta, pd.Timedelta),
    "timestamp": (pd.Timestamp, pd.Timestamp),
}
