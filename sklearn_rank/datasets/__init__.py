"""Synthetic and public data sets.

Each function returns a `Bunch` with `interactions`, a frame of (user, item, sign or rating), and where the
data has them: `timestamps`, one for each row; `user_features` and `item_features`, frames indexed by id.
"""

from ._book_crossing import load_book_crossing
from ._movielens import fetch_movielens
from ._snap import fetch_slashdot, fetch_wiki_vote
from ._synthetic import make_interactions
from ._yelp import load_yelp

__all__ = [
    "fetch_movielens",
    "fetch_slashdot",
    "fetch_wiki_vote",
    "load_book_crossing",
    "load_yelp",
    "make_interactions",
]
