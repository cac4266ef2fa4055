"""Damaged files for `load` and `read_interactions`. `python -m tests.fuzz SECONDS` runs more than the tests do."""

import gzip
import io
import json
import random
import sys
import tempfile
import time
import warnings
import zipfile
from collections import Counter
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

import pandas as pd

import sklearn_rank

from . import saved

ODD_NODES = [None, True, -1, 0, 1, 2, 3, 17, 2**31, 2**63, 1e300, float("nan"), "", "<f8", "<i1", "ids", [], {}]
ODD_BYTES = [*(bytes([byte]) for byte in b"\0\r\n\t\"',;|:# .-\\\xff\xe9\x1f{}[]0"), b"NaN", b"1e999", b"9" * 30, b"::"]
ODD_BYTES += [b"\xef\xbb\xbf", b"\xff\xfe", b"null", b"user", b"rating", b"\n\n", "\u0663\u00b2\u2028".encode()]


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, size = rng.randrange(len(content) + 1), rng.choice([0, 1, 1, 4, 30, 10**6])
        content[at : at + size] = rng.choice([b"", rng.choice(ODD_BYTES), rng.randbytes(min(size, 30)), content[:20]])
    return bytes(content)


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def damaged_model(rng):
    """Mostly with right checksums, as a faulty writer would leave them."""
    path = rng.choice(sorted(saved.FOLDER.glob("*/*.skr")))
    if rng.random() < 0.15:
        return mutated(path.read_bytes(), rng)
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    tree, kind = json.loads(entries["model.json"]), rng.random()
    spots = list(places(tree))
    arrays = [(node, key) for node, key in spots if isinstance(node[key], list) and node[key][:1] == ["array"]]
    if kind < 0.3:
        (node, key), (other, other_key) = rng.sample(arrays, 2)
        node[key] = other[other_key]
    elif kind < 0.7:
        node, key = rng.choice(spots)
        node[key] = rng.choice(ODD_NODES)
    elif content := entries[name := rng.choice(sorted(entries))]:
        at = rng.randrange(len(content))
        entries[name] = content[:at] + rng.randbytes(1) + content[at + 1 :]
    if kind < 0.7:
        entries["model.json"] = json.dumps(tree)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return file.getvalue()


def open_model(path):
    model = sklearn_rank.load(path)
    for use in (
        lambda: model.predict(saved.PAIRS),
        lambda: sklearn_rank.recommend(model),
        lambda: sklearn_rank.recommend(model, ["new"]),
        lambda: sklearn_rank.similar_items(model),
        lambda: sklearn_rank.explain(model, "u1", 11),
        lambda: sklearn_rank.recommend_from(model, saved.LATER_ROWS),
        lambda: sklearn_rank.partial_fit(model, saved.LATER_ROWS, item_features=saved.LATER_FEATURES),
    ):
        with suppress(Exception):  # what agrees with itself may still be nonsense, but must not crash a kernel
            use()


@cache
def tables():
    rows = pd.DataFrame({"user": [1, 1, 2, 30], "item": ["tea", "jé, m", "007", "tea"], "rating": [4.5, 2, 3, 1]})
    texts = [rows.to_csv(sep=sep, index=False, header=header) for sep in ",;\t| " for header in (True, False)]
    texts += [rows.to_json(orient="records", lines=True), "A title\n\n# note\n" + texts[0], "1::10::5\n2::11::3\n"]
    return [*(text.encode() for text in texts), texts[0].encode("utf-16"), rows.to_parquet()]


def damaged_table(rng):
    content = rng.choice(tables())
    if rng.random() < 0.05:
        return mutated(gzip.compress(content, mtime=0), rng)
    return mutated(content, rng)


def open_table(path):
    rows = sklearn_rank.read_interactions(path)
    assert rows.columns.tolist() == ["user", "item", "value"]
    assert len(rows)
    assert rows.notna().all(axis=None)


TARGETS = {"load": (damaged_model, open_model), "read_interactions": (damaged_table, open_table)}


def attempt(target, seed, path):
    """Whether the file was opened. It is refused only by a ValueError that names it."""
    damaged, opener = TARGETS[target]
    path.write_bytes(damaged(random.Random(seed)))
    with warnings.catch_warnings(action="ignore"):
        try:
            opener(path)
        except ValueError as error:
            if path.name not in str(error):
                raise
            return False
    return True


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for target in TARGETS:
            outcomes, end = Counter(), time.monotonic() + float(sys.argv[1])
            for seed in count():
                print(f"{target}, seed {seed}", end="\r", file=sys.stderr)  # in case it crashes
                try:
                    outcomes["opened" if attempt(target, seed, Path(folder, "fuzzed")) else "refused"] += 1
                except Exception as error:
                    outcomes["FAULTS"] += 1
                    print(f"{target}, seed {seed}: {error!r:.200}")
                if time.monotonic() > end:
                    break
            print(target, dict(outcomes))
