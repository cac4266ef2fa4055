"""What the command accepts."""

import argparse
import ast
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from .._models.catalogue import MODELS


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"sklearn-rank: error: {message}. See {self.prog} --help.\n")


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="sklearn-rank", description="Recommenders that learn from likes, dislikes and side features.")
    parser.add_argument("--version", action="version", version=import_module("sklearn_rank").__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")

    demo = command("demo", "compare the models on generated data, and on any real data in SKLEARN_RANK_DATA")
    demo.add_argument("--html", metavar="FILE", help="write the whole report on the generated data")

    compare = command("compare", "cross-validate several models on a file of interactions")
    compare.add_argument(
        "--models", nargs="+", type=_model, metavar="MODEL", help=f"{_MODEL_HELP}; by default a few that suit the data"
    )
    compare.add_argument("--metrics", nargs="+", metavar="NAME", help="such as ndcg@10 ni@10 gauc coverage@10")
    compare.add_argument("--splits", type=int, default=5, metavar="N", help="default: 5")
    compare.add_argument("--test-size", type=float, default=0.3, metavar="SHARE", help="default: 0.3")
    compare.add_argument("--max-users", type=int, default=20_000, metavar="N", help="judged in a split; default: 20000")
    compare.add_argument("--jobs", type=int, metavar="N", help="fits to run at once; by default one, on every core")
    compare.add_argument("--html", metavar="FILE", help="write the whole report, with intervals and charts")
    _add_input(compare)

    fit = command("fit", "fit one model to a file of interactions, and save it")
    fit.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    fit.add_argument("--model", type=_model, default="SignedALS", help=f"{_MODEL_HELP}; default: SignedALS")
    _add_input(fit)

    recommend = command("recommend", "list the best items for users of a saved model")
    recommend.add_argument("model", metavar="MODEL", help="a file from `fit`, or from sklearn_rank.save")
    recommend.add_argument("--users", nargs="+", metavar="ID", help="default: all")
    recommend.add_argument("-k", type=int, default=10, help="items a user; default: 10")
    recommend.add_argument("--items", nargs="+", metavar="ID", help="recommend only from these")
    recommend.add_argument("--exclude", nargs="+", metavar="ID", help="items to leave out")
    recommend.add_argument("--include-seen", action="store_true", help="allow the users' training items")
    recommend.add_argument("--on-unknown", choices=["raise", "popular"], default="raise", help="for unknown users")
    recommend.add_argument("--dislike-cost", type=float, metavar="COST", help="how many hits a flop costs")
    recommend.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    recommend.add_argument(
        "--format", choices=["csv", "jsonl", "parquet"], help="default: by the file's name, else csv"
    )

    for each in (compare, recommend):
        each.add_argument("--exclude-self", action="store_true", help="in a social graph, never offer users themselves")
    return parser.parse_args(argv)


def _add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="delimited text, JSON Lines or Parquet, with a row for each interaction"
    )
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    reading = parser.add_argument_group(
        "reading", "A COLUMN is a name, or a position from 0. All of this is found by default."
    )
    for role in ("user", "item", "value"):
        reading.add_argument(f"--{role}", type=_column, metavar="COLUMN")
    reading.add_argument("--no-value", dest="value", action="store_const", const=False, help="every row is a like")
    reading.add_argument("--sep", type=lambda text: {r"\t": "\t", "tab": "\t"}.get(text, text), help="the separator")
    reading.add_argument("--encoding", help="of FILE and of the feature files")
    reading.add_argument(
        "--threshold", type=float, metavar="RATING", help="the least that is a like; default: above the user's mean"
    )
    reading.add_argument("--unrated", type=float, metavar="RATING", help="the one that means seen, but not rated")
    for role in ("user", "item"):
        reading.add_argument(f"--{role}-features", metavar="FILE", help=f"a table with a row for each {role}")
        reading.add_argument(f"--{role}-id", type=_column, metavar="COLUMN", help="its column of ids")


_MODEL_HELP = f"{', '.join(model.__name__ for model in MODELS)}, or a call such as 'BPRMF(n_components=32)'"


def _column(text: str) -> str | int:
    return int(text) if text.isdecimal() else text


def _model(text: str) -> tuple[str, Any]:
    """Its name in the report, and the model. The text is parsed, not run."""
    known = {model.__name__.lower(): model for model in MODELS}
    try:
        match ast.parse(text.strip(), mode="eval").body:
            case ast.Name(name) if name.lower() in known:
                return known[name.lower()].__name__, known[name.lower()]()
            case ast.Call(ast.Name(name), values, named) if name.lower() in known:
                parameters = {str(each.arg): ast.literal_eval(each.value) for each in named}
                return text, known[name.lower()](*map(ast.literal_eval, values), **parameters)
    except (SyntaxError, ValueError):
        pass
    except TypeError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    raise argparse.ArgumentTypeError(f"{text!r} is none of {_MODEL_HELP}")
