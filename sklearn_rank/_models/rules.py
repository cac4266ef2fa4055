"""What each constructor parameter accepts. A name means the same in every model that has it."""

from .._data.parameters import BOOLEAN, FRACTION, NOT_NEGATIVE, POSITIVE, SEED, Rule, integer, one_of

MAX_COMPONENTS = 4096

RULES: dict[str, Rule] = {
    "alpha": NOT_NEGATIVE,
    "bias_alpha": NOT_NEGATIVE,
    "confidence": POSITIVE,
    "dislike_cost": NOT_NEGATIVE,
    "dislike_feedback": one_of(0, -1),
    "early_stopping": BOOLEAN,
    "fit_intercept": BOOLEAN,
    "init_scale": POSITIVE,
    "learning_rate": POSITIVE,
    "max_iter": integer(1),
    "n_components": integer(1, MAX_COMPONENTS),
    "n_iter_no_change": integer(1),
    "n_negatives": integer(1, 1000),
    "n_threads": one_of(None, -1) | integer(1, 4096),
    "negative_alpha": one_of(None) | NOT_NEGATIVE,
    "positive_alpha": one_of(None) | NOT_NEGATIVE,
    "random_state": SEED,
    "scoring": Rule("a metric's name, such as 'ndcg@10'", lambda value: isinstance(value, str)),
    "tol": one_of(None) | NOT_NEGATIVE,
    "validation_fraction": FRACTION,
    "verbose": BOOLEAN | integer(0),
    "warm_start": BOOLEAN,
}
