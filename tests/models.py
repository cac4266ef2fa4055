"""Small, quick configurations of every estimator and solver."""

import pytest
from sklearn.base import clone

import sklearn_rank
from sklearn_rank import (
    BPRMF,
    EASE,
    FM,
    MF,
    PRFM,
    SMF,
    TCMF,
    TCMF1,
    GAUCOpt,
    LogisticMF,
    MapBPR,
    Popularity,
    RankFM,
    SignedALS,
)

SMALL = {"n_components": 10, "max_iter": 15, "random_state": 0}

MODELS = {
    "Popularity": Popularity(),
    "SignedALS": SignedALS(**SMALL, opinion_components=7),
    "EASE": EASE(),
    "BPRMF": BPRMF(**SMALL),
    "MF": MF(**SMALL),
    "MapBPR": MapBPR(**SMALL),
    "FM": FM(**SMALL),
    "RankFM": RankFM(**SMALL),
    "RankFM-warp": RankFM(**SMALL, loss="warp"),
    "PRFM": PRFM(**SMALL),
    "GAUCOpt": GAUCOpt(**SMALL),
    "TCMF": TCMF(**SMALL),
    "TCMF-alternating": TCMF(**SMALL, solver="alternating", learning_rate=0.3),
    "TCMF1": TCMF1(**SMALL),
    "TCMF1-sampled": TCMF1(**SMALL, solver="sampled"),
    "LogisticMF": LogisticMF(**SMALL),
    "LogisticMF-sampled": LogisticMF(**SMALL, solver="sampled"),
    "SMF": SMF(**SMALL),
    "SMF-sampled": SMF(**SMALL, solver="sampled"),
    "SMF-alternating": SMF(**SMALL, solver="alternating", learning_rate=0.3),
}

PUBLIC = [getattr(sklearn_rank, name) for name in sklearn_rank.__all__]
CLASSES = [cls for cls in PUBLIC if isinstance(cls, type) and hasattr(cls, "recommend")]


def model_fixture(having="recommend"):
    """A fixture that gives a fresh copy of each model that has some attribute."""

    @pytest.fixture(params=[name for name, model in MODELS.items() if hasattr(model, having)])
    def fixture(request):
        return clone(MODELS[request.param])

    return fixture


def train_longer(model):
    return model.set_params(max_iter=30) if hasattr(model, "max_iter") else model
