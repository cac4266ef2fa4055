"""Recommenders that learn from likes, dislikes and side features, as scikit-learn estimators."""

from importlib import import_module
from types import ModuleType

from . import datasets, metrics, model_selection, plot
from ._data.encoder import FeatureEncoder
from ._data.ratings import RatingsToSigns
from ._data.side_features import SideFeatures
from ._data.tables import matrix_to_triples
from ._kernels import instruction_set
from ._models.bprmf import BPRMF
from ._models.ease import EASE
from ._models.fm import FM
from ._models.functions import explain, partial_fit, recommend, recommend_from, similar_items
from ._models.gaucopt import GAUCOpt
from ._models.logistic_mf import LogisticMF
from ._models.mapbpr import MapBPR
from ._models.mf import MF
from ._models.popularity import Popularity
from ._models.prfm import PRFM
from ._models.rankfm import RankFM
from ._models.signed_als import SignedALS
from ._models.smf import SMF
from ._models.tcmf import TCMF
from ._models.tcmf1 import TCMF1
from ._reading import read_interactions
from ._storage import load, save

__version__ = "0.3.0"

__all__ = [
    "BPRMF",
    "EASE",
    "FM",
    "MF",
    "PRFM",
    "SMF",
    "TCMF",
    "TCMF1",
    "FeatureEncoder",
    "GAUCOpt",
    "LogisticMF",
    "MapBPR",
    "Popularity",
    "RankFM",
    "RatingsToSigns",
    "SideFeatures",
    "SignedALS",
    "datasets",
    "explain",
    "instruction_set",
    "load",
    "matrix_to_triples",
    "metrics",
    "model_selection",
    "partial_fit",
    "plot",
    "read_interactions",
    "recommend",
    "recommend_from",
    "save",
    "similar_items",
]


def __getattr__(name: str) -> ModuleType:
    if name != "distributed":  # which imports Dask, and so waits until it is used
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
