"""Recommenders that learn from likes and dislikes, as scikit-learn estimators."""

from . import datasets, metrics, model_selection
from ._data.ratings import RatingsToSigns
from ._data.tables import matrix_to_triples
from ._kernels import instruction_set
from ._models.bprmf import BPRMF
from ._models.functions import recommend
from ._models.gaucopt import GAUCOpt
from ._models.logistic_mf import LogisticMF
from ._models.popularity import Popularity
from ._models.smf import SMF
from ._models.tcmf import TCMF
from ._models.tcmf1 import TCMF1

__version__ = "0.1.0"

__all__ = [
    "BPRMF",
    "SMF",
    "TCMF",
    "TCMF1",
    "GAUCOpt",
    "LogisticMF",
    "Popularity",
    "RatingsToSigns",
    "datasets",
    "instruction_set",
    "matrix_to_triples",
    "metrics",
    "model_selection",
    "recommend",
]
