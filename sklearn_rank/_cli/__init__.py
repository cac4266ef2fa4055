"""The command `sklearn-rank`: a thin layer over the library."""

import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from .arguments import parse
from .commands import COMMANDS
from .inputs import say


def main(argv: Sequence[str] | None = None) -> int:
    options = parse(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            COMMANDS[options.command](options)
            sys.stdout.flush()
    except BrokenPipeError:  # as under `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        say("sklearn-rank: interrupted")
        return 130
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        about_file = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else None
        say(f"sklearn-rank: error: {_in_options(about_file or error)}")
        return 1
    return 0


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    say(f"sklearn-rank: warning: {_in_options(message)}")


def _in_options(message: Any) -> str:
    """On one line, with the library's arguments as the command spells them."""
    text = " ".join(str(message).split()).replace("value=False", "--no-value")
    text = re.sub(r"Pass on_unknown='popular'.*", "Pass --on-unknown popular to serve them the most liked items.", text)
    text = re.sub(
        r"pass booleans \(labels == 1\) or -1 and 1\. (.*?), drop those rows",
        r"pass --threshold 1. \1, pass --unrated 0",
        text,
    )
    return re.sub(
        r"\b(user|item|value|sep|encoding|user_id|item_id)=(?=[ .,])", lambda m: f"--{m[1].replace('_', '-')}", text
    )
