"""The base class of the models that are one factorization machine."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np

from .._data.interactions import Interactions
from .._data.parameters import NOT_NEGATIVE, one_of
from .factor_model import FactorModel
from .factors import Factors
from .rules import RULES
from .solvers.machine import MachineSettings
from .training import Solver

_BESIDE_IDS = 20.0  # at less, features cost accuracy on the sparsest data


class MachineModel(FactorModel):
    _rules = RULES | {"feature_alpha": one_of("auto") | NOT_NEGATIVE}

    alpha: Any
    bias_alpha: float
    use_ids: bool

    @abstractmethod
    def _solver(
        self, likes: Interactions, start: Factors, settings: MachineSettings, rng: np.random.Generator
    ) -> Solver[Factors]:
        """The optimiser of the model's objective."""

    def _alpha(self) -> float:
        return float(self.alpha)

    def _start(self, interactions: Interactions, rng: np.random.Generator, **chosen: Any) -> Solver[Factors]:
        # Beside ids, features start at zero, and so add no noise before they have learned something.
        start = self._starting_factors(interactions, rng, feature_scale=0 if self.use_ids else self.init_scale)
        if self._continues():
            start = replace(start, intercepts=self._state.intercepts)
        feature_alpha = (_BESIDE_IDS if self.use_ids else 1) if self.feature_alpha == "auto" else self.feature_alpha
        settings = MachineSettings(
            self.learning_rate, self._alpha(), self.bias_alpha, feature_alpha, self.use_ids, self._adapts
        )
        return self._solver(interactions.select(interactions.signs > 0), start, settings, rng)
