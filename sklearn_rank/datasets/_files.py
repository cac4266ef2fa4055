"""Where data sets are kept, and how missing ones are downloaded."""

import gzip
import os
import shutil
import tempfile
import zipfile
import zlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import pandas as pd

from .._data.files import PathName

_TIMEOUT = 60  # seconds of silence


def data_folder(data_home: PathName | None, name: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "sklearn-rank"
    return Path(data_home or os.environ.get("SKLEARN_RANK_DATA") or cache).expanduser() / name


def ensure_files(folder: Path, names: list[str], url: str, download_if_missing: bool) -> None:
    """Get those files that are missing from `url`: a zip archive with a folder of them, or the one gzip file.

    A file gets its name only once it is whole, so a broken download leaves nothing that looks like data.
    """
    missing = [name for name in names if not (folder / name).exists()]
    if not missing:
        return
    advice = f"Get {url} and put {', '.join(missing)} in {folder}"
    if not download_if_missing:
        raise FileNotFoundError(f"The data set is not there. {advice}, or pass download_if_missing=True.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            download = Path(scratch, url.rpartition("/")[2])
            with urlopen(url, timeout=_TIMEOUT) as response, download.open("wb") as file:
                shutil.copyfileobj(response, file)
            for path in _unpack(download, missing):
                path.replace(folder / path.name)
    except (OSError, EOFError, HTTPException, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise OSError(f"The download failed ({error}). {advice}, or choose another data_home.") from error


def _unpack(download: Path, names: list[str]) -> list[Path]:
    if download.suffix == ".gz":
        if not gzip.decompress(download.read_bytes()):  # which also checks the checksum
            raise EOFError("the file is empty")
        return [download]
    with zipfile.ZipFile(download) as archive:
        return [Path(archive.extract(f"{download.stem}/{name}", download.parent)) for name in names]


def first_present(path: PathName, names: list[str]) -> Path:
    """`path` if it is a file, or else the first of these files in that folder."""
    path = Path(path).expanduser()
    for candidate in (path, *(path / name for name in names)):
        if candidate.is_file():
            return candidate
    raise FileNotFoundError(f"Found no data at {path}. Pass the file {' or '.join(names)}, or its folder.")


def tags_by_id(ids: pd.Series, tags: pd.Series) -> pd.Series:
    """From a row for each tag to one cell for each id, which reads ``a|b``."""
    return tags.astype(str).groupby(ids.to_numpy()).agg("|".join)
