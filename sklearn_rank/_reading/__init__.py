"""Tables in files, as people save them. Arrow parses; what is ours is finding the table, and its columns' meaning."""

import pandas as pd

from .._data.files import PathName, require_extra


def require_readers() -> None:
    require_extra("files", "Reading files", "pyarrow", "bs4")


def read_interactions(
    path: PathName,
    *,
    user: str | int | None = None,
    item: str | int | None = None,
    value: str | int | bool | None = None,
    sep: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read (user, item, value) rows from delimited text, JSON Lines or Parquet.

    Text may be gzipped, and may have a header, titles, ``#`` comments and blank rows. A broken row is an error that
    names its line. This needs the extra ``sklearn-rank[files]``.

    Parameters
    ----------
    path : str or path
    user, item, value : str or int, optional
        Each column's name, or its position from 0. By default the usual names, such as userId, movie_id and rating,
        are found in any order; without a header they are the first three. ``value=False`` makes every row a like.
    sep : str, optional
        By default one of tab, ``::``, semicolon, comma, ``|`` and spaces.
    encoding : str, optional
        By default what a byte-order mark says, else UTF-8, else Windows-1252 or Latin-1.

    Returns
    -------
    pandas.DataFrame
        With ``user``, ``item`` and ``value``. In text, ids are integers only if all of them read back as typed.
        Words such as like and dislike become 1 and -1, and without a column of values each is 1.
        ``attrs["columns"]`` says which column each came from.
    """
    require_readers()
    from .interactions import read_rows

    return read_rows(path, user, item, value, sep, encoding)
