"""Signed social networks from the Stanford Network Analysis Project."""

import gzip

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from ._files import PathName, data_folder, ensure_files

_URL = "https://snap.stanford.edu/data"
_ELECTIONS = "wikiElec.ElecBs3.txt.gz"
_SLASHDOT = "soc-sign-Slashdot090221.txt.gz"


def fetch_wiki_vote(*, data_home: PathName | None = None, download_if_missing: bool = True) -> Bunch:
    """Load votes on Wikipedia's candidates for adminship (Leskovec, Huttenlocher and Kleinberg 2010).

    A voter's votes on one candidate are summed, and pairs that sum to 0 are left out. Voters and candidates
    share one set of ids, so rank with ``exclude_self=True``.

    Parameters
    ----------
    data_home : path, optional
        The folder that holds ``wiki-elec``. By default ``$SKLEARN_RANK_DATA``, else a user cache.
    download_if_missing : bool, default=True

    Returns
    -------
    Bunch
        `interactions` (user, item, sign), and the `timestamps` of each pair's latest vote, in Unix seconds.
    """
    folder = data_folder(data_home, "wiki-elec")
    ensure_files(folder, [_ELECTIONS], f"{_URL}/{_ELECTIONS}", download_if_missing)
    rows, candidate = [], None
    with gzip.open(folder / _ELECTIONS, "rt", encoding="latin-1") as lines:
        for kind, *fields in (line.split("\t") for line in lines):
            if kind == "U":
                candidate = int(fields[0])
            elif kind == "V":
                rows.append((int(fields[1]), candidate, int(fields[0]), fields[2]))
    votes = pd.DataFrame(rows, columns=["user", "item", "sign", "time"])
    votes["time"] = pd.to_datetime(votes["time"], format="ISO8601").dt.as_unit("s").astype(np.int64)
    pairs = votes.groupby(["user", "item"], sort=False, as_index=False).agg({"sign": "sum", "time": "max"})
    pairs = pairs[pairs["sign"] != 0].reset_index(drop=True)
    return Bunch(
        interactions=pairs[["user", "item"]].assign(sign=np.sign(pairs["sign"])),
        timestamps=pairs["time"].to_numpy(),
    )


def fetch_slashdot(*, data_home: PathName | None = None, download_if_missing: bool = True) -> Bunch:
    """Load Slashdot's friend and foe links of February 2009 (Leskovec, Huttenlocher and Kleinberg 2010).

    Both ends of a link share one set of ids, so rank with ``exclude_self=True``.

    Parameters
    ----------
    data_home : path, optional
        The folder that holds ``slashdot``. By default ``$SKLEARN_RANK_DATA``, else a user cache. Without the
        publisher's file there, an edge list named ``slashdot090221*.tsv`` is read in its place.
    download_if_missing : bool, default=True

    Returns
    -------
    Bunch
        `interactions` (user, item, sign), and the `path` of the file that was read.
    """
    folder = data_folder(data_home, "slashdot")
    path = folder / _SLASHDOT
    if not path.exists():
        path = min(folder.glob("slashdot090221*.tsv"), default=path)
    ensure_files(folder, [path.name], f"{_URL}/{_SLASHDOT}", download_if_missing)
    links = pd.read_csv(path, sep="\t", comment="#", names=["user", "item", "sign"], dtype=np.int64)
    return Bunch(interactions=links, path=path)
