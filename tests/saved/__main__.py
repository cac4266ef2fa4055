import json

import pandas as pd
from sklearn.pipeline import make_pipeline

from sklearn_rank import RatingsToSigns, SideFeatures, partial_fit, save
from sklearn_rank._models.catalogue import MODELS
from sklearn_rank._storage import VERSION

from . import FOLDER, LATER_ROWS, PAIRS

stars = [
    (f"u{user}", item, 5 - 3 * ((user + item) % 2))
    for user in range(24)
    for item in range(12)
    if (user * item) % 5 < 3 and (user, item) != (3, 11)
]
items = pd.DataFrame(
    {
        "item": range(14),
        "kind": ["even", "odd|rare"] * 7,
        "year": range(1990, 2004),
        "blurb": [f"a tale of no{n}" for n in range(14)],
    }
)
users = pd.DataFrame({"club": pd.Categorical(list("aab"))}, pd.Index(["u0", "u2", "cold"], name="user"))
settings = {"n_components": 3, "opinion_components": 2, "max_iter": 5, "random_state": 0}
settings |= {"item_features": SideFeatures(items, "item"), "user_features": users}

folder = FOLDER / f"format-{VERSION}"
folder.mkdir(exist_ok=True)
for cls in MODELS:
    if not (path := folder / f"{cls.__name__}.skr").exists():
        model = cls(**{name: value for name, value in settings.items() if name in cls().get_params()})
        pipeline = partial_fit(make_pipeline(RatingsToSigns(), model).fit(stars), [("new", 0, 5), ("new", 1, 1)])
        save(pipeline, path)
        scores = [model.predict(PAIRS).tolist(), partial_fit(pipeline, LATER_ROWS)[-1].predict(PAIRS).tolist()]
        path.with_suffix(".json").write_text(json.dumps(scores))
