"""Splits a pair's scores among the rows and features that made them.

At its optimum a user's vector is a sum with a term for each row and one for the prior, so its product with an item's
vector is such a sum too. The item's features are a second view of the same score, through the item's vector.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

from ..._data.interactions import Interactions
from ..explanations import feature_names, history_names
from ..factors import Side
from .folding import ALSFolder
from .rows import Scales
from .two_steps import TwoSteps


def contributions(
    state: TwoSteps, own: Interactions, user: int, item: int, folders: tuple[ALSFolder, ALSFolder], item_is_warm: bool
) -> Iterator[pd.DataFrame]:
    """Frames of sources, with what each adds to the `seen` score and to the `opinion` logit."""
    seen, masses, pulls = state.seen, _masses(own, state.objective.scales), state.seen.items.vectors[item, 0]
    rated, target = seen.items.vectors[own.item_codes, 0].astype(np.float64), pulls
    penalty = float(state.objective.penalties(0, masses.sum(keepdims=True))[0])
    if user_is_warm := bool(masses.any()):
        gram = folders[0].gram[: len(target), : len(target)]
        pulls = np.linalg.solve(gram + (rated.T * masses) @ rated + penalty * np.eye(len(target)), target)
    yield history_names(own).assign(seen=masses * (rated @ pulls), opinion=_of_opinions(state, own, user, item))

    # What a unit of a prior adds to the score: a user's is diluted by their rows.
    reaches = penalty * pulls if user_is_warm else target, seen.users.vectors[user, 0]
    for side, (row, other, is_warm) in enumerate(((0, item, user_is_warm), (item, user, item_is_warm))):
        if not (design := own.designs[side]):
            continue
        features, folder = design.matrix[[row]], folders[side]
        learned = [folder.features, folder.opinion and folder.opinion.features]
        tables = learned if is_warm else [cold_map and cold_map.weights for cold_map in folder.cold_maps]
        frame = feature_names(design, ("user", "item")[side], features.indices)
        frame = frame.assign(seen=features.data * _effects(tables[0], features.indices, reaches[side]), opinion=0.0)
        if state.opinion:
            reach = state.opinion.factors.sides[1 - side].vectors[other, 0]
            frame["opinion"] = features.data * _effects(tables[1], features.indices, reach)
        yield frame


def _masses(own: Interactions, scales: Scales) -> np.ndarray:
    return np.asarray(own.all_weights() * np.take(scales, own.signs + 1))


def _effects(weights: Side | None, features: np.ndarray, reach: np.ndarray) -> np.ndarray:
    assert weights
    return np.asarray(weights.vectors[features, 0] @ reach + weights.biases[features, 0])


def _of_opinions(state: TwoSteps, own: Interactions, user: int, item: int) -> np.ndarray:
    if not state.opinion:
        return np.zeros(len(own))
    factors, objective = state.opinion.factors, state.opinion.objective
    logits = factors.logits[0].pairs(np.full(len(own), user, dtype=np.int32), own.item_codes)
    masses = _masses(own, objective.scales)
    surprises = masses * ((own.signs > 0) - expit(logits))
    # Less each row's part in the user's bias, which is the same for every item and so explains none.
    likeness = factors.items.vectors[own.item_codes, 0] @ factors.items.vectors[item, 0]
    return np.asarray(surprises * likeness / objective.penalties(0, masses.sum(keepdims=True)))
