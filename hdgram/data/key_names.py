"""What a column's name says of it, in any letter case and spelling."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+|#")
_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]\s*$")
_NUMBER = re.compile(r"^[-+−]?\d+(\.\d+)?|\d+(\.\d+)?")

CALENDAR = ("year", "month", "day")
_TIME = re.compile(rf"(time|timestamp|timepoint)(s|sec|seconds|ms)?|frame|{'|'.join(CALENDAR)}")
_UNITS_OF_STUDY = "subject|subj|participant|patient|sample|session|trial|user|record|row"
_IDENTITY = re.compile(
    rf"subject|participant|session|trial|({_UNITS_OF_STUDY}|id)(id|number|num|no|nr|#)"
)
_OTHER = re.compile(r"index|unnamed\d*|indexlevel\d+|nulldaskindex|labels?|target")

#: Names that mark a key only if the values rise as a time does, or are a few whole numbers.
PERHAPS_TIMES = frozenset({"t", "tr", "step", "epoch"})
PERHAPS_CLASSES = frozenset(
    {"class", "group", "cluster", "batch", "site", "run", "fold", "split", "condition"}
)


@lru_cache(1 << 16)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(_UNIT.sub("", name)))


def spelling(name: str) -> str:
    """Without case, separators or a unit in brackets: "Time Point (s)" is "timepoint"."""
    return "".join(_words(name))


def names_time(name: str) -> bool:
    return bool(_TIME.fullmatch(spelling(name)))


def names_identity(name: str) -> bool:
    return _words(name)[-1:] == ("id",) or bool(_IDENTITY.fullmatch(spelling(name)))


def is_row_key(name: str) -> bool:
    """Whether the name alone marks the column as a key."""
    return names_time(name) or names_identity(name) or bool(_OTHER.fullmatch(spelling(name)))


def family_name(name: str) -> str:
    """What is left once numbers are removed, which `roi1` and `roi2` have in common."""
    return _NUMBER.sub("", name).strip(" ._-").lower()
