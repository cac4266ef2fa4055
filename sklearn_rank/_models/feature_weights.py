"""Which features matter."""

import numpy as np
import pandas as pd

from .._data.interactions import Interactions
from .factors import Factors


def feature_weights(factors: Factors, history: Interactions) -> pd.DataFrame:
    """A row for each feature, the most important first, from the first head.

    A feature moves the score of a pair by its value times (its weight + its vector . the other side's vector).
    `importance` is the root mean square of that over all pairs with history.
    """
    frames = [pd.DataFrame({"side": [], "feature": [], "weight": [], "importance": []})]
    others = factors.items.vectors[history.warm[1], 0], factors.users.vectors[history.warm[0], 0]
    for side, design, weights, warm, other in zip(
        ("user", "item"), history.designs, factors.features, history.warm, others, strict=True
    ):
        if design and weights:
            effects = np.c_[weights.vectors[:, 0], weights.biases[:, 0]]
            against = np.c_[other, np.ones(len(other))]
            squares = ((effects @ (against.T @ against / len(other))) * effects).sum(axis=1).clip(0)
            weight, importance = np.zeros((2, design.n_raw_columns))
            weight[design.columns] = weights.biases[:, 0] / design.scales
            importance[design.columns] = np.sqrt(squares * design.matrix[np.flatnonzero(warm)].power(2).mean(axis=0))
            frames.append(
                pd.DataFrame({"side": side, "feature": design.names(), "weight": weight, "importance": importance})
            )
    return pd.concat(frames[1:] or frames).sort_values("importance", ascending=False, kind="stable", ignore_index=True)
