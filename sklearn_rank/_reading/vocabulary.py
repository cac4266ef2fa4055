"""The usual names of columns, and the usual ways to write a value."""

import re
import unicodedata

_THINGS = {
    "user": "user customer client member account visitor reader listener viewer player person reviewer rater voter",
    "item": "item movie film product book song track artist album article video game business anime recipe content "
    "news post restaurant app sku asin isbn candidate",
}
_SHORT = {"user": "uid u source src from fromnodeid", "item": "iid i mid pid target dst to tonodeid title"}

# For each role, sets of names from the most telling to the least: "user_id" wins over "user", and that over "source".
NAMES = {
    role: [
        {pattern.format(thing) for thing in things.split() for pattern in patterns.split()}
        for things, patterns in (
            (role, "{}id id{}"),
            (_THINGS[role], "{}id id{} {}key {}no {}idx {}code"),
            (_THINGS[role], "{} {}s"),
            (_THINGS[role], "{}name {}title"),
            (_SHORT[role], "{}"),
        )
    ]
    for role in _THINGS
} | {
    "value": [
        {"rating", "ratings", "bookrating", "movierating", "userrating", "stars", "starrating", "overall", "sign"},
        {"value", "score", "vote", "like", "liked", "label", "feedback", "opinion", "preference", "thumbs", "rate"},
    ]
}

# Neither ids nor opinions. A count is no rating: a song that is played less than others is not disliked.
_PASSED_OVER = re.compile(
    r"|unnamed\d*|index|rowid|id|ts|.*(time|timestamp|date|count|plays|clicks|views|quantity)|(created|updated|rated)(at|on)?"
)

_LIKES = "like liked likes true t yes y up upvote thumbsup positive pos good love friend 👍"
_DISLIKES = "dislike disliked dislikes false f no n down downvote thumbsdown negative neg bad hate foe 👎"
WORDS = dict.fromkeys(_LIKES.split(), 1) | dict.fromkeys(_DISLIKES.split(), -1) | {"neutral": 0}

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_RESPELT = re.compile(r"\d+[.,]0+|\d([.,]\d+)?[eE]\+\d+|\d{1,3}([.,\s]\d{3})+")
_INTEGER = re.compile(r"0|-?[1-9]\d{0,37}", re.ASCII)


def plain(text: str) -> str:
    """Without case, accents, spaces and punctuation."""
    return re.sub(r"[^\w👍👎]|_", "", unicodedata.normalize("NFKD", text)).casefold()


def role_of(name: str) -> str | None:
    return next((role for role, tiers in NAMES.items() if any(plain(name) in tier for tier in tiers)), None)


def is_passed_over(name: str) -> bool:
    return bool(_PASSED_OVER.fullmatch(plain(name))) and not role_of(name)


def as_number(text: str) -> float | None:
    """With a decimal point or comma; None for anything else, and for 1,234, which could be either."""
    text = unicodedata.normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) and not _GROUPED.fullmatch(text) else None


def is_value(text: str) -> bool:
    return as_number(text) is not None or plain(text) in WORDS


def is_spreadsheet_error(text: str) -> bool:
    return bool(re.match(r"#(N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)", text))


def is_integer(text: str) -> bool:
    """Whether it reads back as typed."""
    return bool(_INTEGER.fullmatch(text))


def find_respelt_integer(texts: list[str]) -> str | None:
    """Among ids that are all numbers, one that a spreadsheet or a column of floats has written its own way."""
    if not all(text.isdecimal() or _RESPELT.fullmatch(text) for text in texts):
        return None
    return next((text for text in texts if not (text.isascii() and text.isdecimal())), None)
