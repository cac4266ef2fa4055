"""Plumbing around files and optional packages."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

PathName = str | os.PathLike[str]


def require_extra(extra: str, purpose: str, *packages: str) -> None:
    if missing := [package for package in packages if not find_spec(package)]:
        raise ImportError(f"{purpose} needs {' and '.join(missing)}. Run: pip install 'sklearn-rank[{extra}]'")


def require_writable(path: PathName) -> Path:
    target = Path(path).expanduser()
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Name a file in it.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"The folder of {path} does not exist. Create it first.")
    return target


@contextmanager
def replacing(path: PathName) -> Iterator[BinaryIO]:
    """A file to write that takes this name only once it is whole, so that a crash leaves the earlier one."""
    target = require_writable(path)
    if target.exists() and not target.is_file():  # a device or a pipe
        with target.open("wb") as stream:
            yield stream
        return
    target = target.resolve()
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
