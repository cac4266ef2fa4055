"""What each constructor parameter accepts. A name means the same in every model that has it."""

from .._data.parameters import BOOLEAN, FRACTION, NOT_NEGATIVE, POSITIVE, SEED, Rule, between, integer, one_of

MAX_COMPONENTS = 4096

RULES: dict[str, Rule] = {
    "alpha": NOT_NEGATIVE,
    "bias_alpha": NOT_NEGATIVE,
    "confidence": POSITIVE,
    "coupling": NOT_NEGATIVE,
    "dislike_cost": NOT_NEGATIVE,
    "dislike_feedback": one_of(0, -1),
    "dislike_value": between(-1, 1),
    "dislike_weight": POSITIVE,
    "early_stopping": BOOLEAN,
    "feature_alpha": NOT_NEGATIVE,
    "feature_learning_rate": POSITIVE,
    "fit_intercept": BOOLEAN,
    "init_scale": POSITIVE,
    "learning_rate": POSITIVE,
    "loss": one_of("bpr", "warp"),
    "max_draws": integer(1, 10_000),
    "max_iter": integer(1),
    "n_components": integer(1, MAX_COMPONENTS),
    "n_iter_no_change": integer(1),
    "n_negatives": integer(1, 1000),
    "n_threads": one_of(None, -1) | integer(1, 4096),
    "negative_alpha": one_of(None) | NOT_NEGATIVE,
    "opinion_alpha": POSITIVE,
    "opinion_components": integer(1, MAX_COMPONENTS),
    "optimizer": one_of("adagrad", "sgd"),
    "pair_weight": BOOLEAN,
    "positive_alpha": one_of(None) | NOT_NEGATIVE,
    "random_state": SEED,
    "rank_scale": one_of("auto") | POSITIVE,
    "sampler": one_of("adaptive", "uniform"),
    "scoring": Rule("a metric's name, such as 'ndcg@10'", lambda value: isinstance(value, str)),
    "tol": one_of(None) | NOT_NEGATIVE,
    "use_ids": BOOLEAN,
    "validation_fraction": FRACTION,
    "verbose": BOOLEAN | integer(0),
    "warm_start": BOOLEAN,
}
