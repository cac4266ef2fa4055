"""Damaged files and absurd sizes get quick, clear errors."""

import subprocess
import sys

import pytest

from . import fuzz

ABSURD = """
import resource, sys, zipfile
import numpy as np, pandas as pd
from scipy import sparse
from sklearn_rank import *
from sklearn_rank._models.catalogue import MODELS
from sklearn_rank.model_selection import *

with open("/proc/self/statm") as sizes:
    cap = int(sizes.read().split()[0]) * resource.getpagesize() + 2**30
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

def refused(words, call, *arguments, **options):
    try:
        call(*arguments, **options)
    except ValueError as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"{call} should have refused: {words}")

few, ids = [(0, 0, 1), (1, 1, -1), (0, 1, 1)], np.arange(10**6)
million = np.c_[ids, ids, ids % 2 * 2 - 1]
for cls in MODELS:
    if "n_components" in cls().get_params():
        refused("n_components must be", cls(10**9).fit, few)
        refused("Lower n_components", cls(4096, n_threads=1).fit, million)
refused("30,000", EASE().fit, million)
refused("Lower k", Popularity().fit(million).recommend, k=10**6)
refused("n_interactions", datasets.make_interactions, 10**6, 10**6, 10**12)
refused("n_splits", compare, {"one": Popularity()}, million, cv=SignedShuffleSplit(10**9))
refused("n_bins", FeatureEncoder(n_bins=10**10).fit, pd.DataFrame({"year": np.arange(99.0)}))
vast = sparse.coo_array(([1.0], ([0], [0])), (10**11, 10**11))
refused("rows", BPRMF(item_features=vast).fit, few)
refused("shape", metrics.evaluate_scores, (np.ones((1, 1)), np.ones((1, 1))), vast)
assert Popularity().fit(vast).items_.tolist() == [0]

save(Popularity().fit(few), sys.argv[1])
with zipfile.ZipFile(sys.argv[1]) as archive:
    entries = {name: archive.read(name) for name in archive.namelist()}
with zipfile.ZipFile(sys.argv[1], "w") as archive:
    for name, content in entries.items():
        archive.writestr(name, content.replace(b'"<i4",[3]', b'"<i4",[1000000000000]'))
        if len(content) == 12:
            archive.getinfo(name).file_size = 4 * 10**12
refused("claims more bytes", load, sys.argv[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_absurd_sizes_are_refused_within_a_gigabyte(tmp_path):
    result = subprocess.run([sys.executable, "-c", ABSURD, tmp_path / "model"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_a_damaged_file_is_opened_or_refused_by_name(target, tmp_path):
    assert {fuzz.attempt(target, seed, tmp_path / "fuzzed") for seed in range(150)} == {False, True}
