"""Files that every later release must open. `python -m tests.saved` adds those of a new format, and changes none."""

from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).parent
LATER_ROWS = [("u3", 11, 5), ("newer", 2, 1), ("newer", 4, 5)]
LATER_FEATURES = pd.DataFrame({"kind": ["odd"], "year": [1999], "blurb": ["a tale of 7"]}, pd.Index([77], name="item"))
PAIRS = [(user, item) for user in ("u1", "new", "newer", "cold") for item in (0, 11, 13, 77)]
