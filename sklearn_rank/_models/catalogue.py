"""Every public model."""

from .bprmf import BPRMF
from .ease import EASE
from .fm import FM
from .gaucopt import GAUCOpt
from .logistic_mf import LogisticMF
from .mapbpr import MapBPR
from .mf import MF
from .popularity import Popularity
from .prfm import PRFM
from .rankfm import RankFM
from .signed_als import SignedALS
from .smf import SMF
from .tcmf import TCMF
from .tcmf1 import TCMF1

MODELS = SignedALS, EASE, Popularity, MF, BPRMF, MapBPR, FM, RankFM, PRFM, LogisticMF, TCMF1, TCMF, SMF, GAUCOpt
