"""What hdgram raises and warns of, and the phrases its messages share."""

import difflib
import os
import warnings
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Self


class HdgramError(Exception):
    """A mistake in the data or the chain. The message names the cause and the fix."""


class Unavailable(HdgramError):
    """A package, a model or a case study's file is not on this machine, and cannot be fetched."""


class UnusedOptionError(HdgramError):
    """An option that the rest of its call leaves with nothing to do."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option


class HdgramWarning(UserWarning):
    """A result that is correct but probably not what was meant."""


def warn(message: str) -> None:
    """Warn at the user's own line, however deep the call."""
    package = f"{Path(__file__).parent}{os.sep}"
    warnings.warn(message, HdgramWarning, stacklevel=2, skip_file_prefixes=(package,))


def listing(names: Iterable[object], most: int = 8, *, quote: bool = True) -> str:
    """Join the first few names, and count the rest."""
    items = list(names)
    texts = map(repr if quote else str, items[:most])
    shown = ", ".join(text if len(text) <= 100 else f"{text[:50]}…" for text in texts)
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def did_you_mean(name: object, valid: Iterable[str]) -> str:
    by_lower = {option.lower(): option for option in valid}
    near = difflib.get_close_matches(str(name).lower(), by_lower, n=1)
    return f" Did you mean {by_lower[near[0]]!r}?" if near else ""


def unknown(kind: str, name: object, valid: Collection[str]) -> HdgramError:
    """The error for a name that is not among the valid ones, with the nearest that is."""
    hint = did_you_mean(name, valid)
    choices = f"Choose from {listing(valid, 16)}." if valid else "There are none to choose from."
    return HdgramError(f"Unknown {kind} {name!r}.{hint} {choices}")


class Phrase(str):
    """A note for a caption, with a `brief` form for when room is short.

    It is left out if the chart's titles hold every word of one of its `gists`.
    """

    brief = ""
    gists: Collection[str] = ()

    def __new__(cls, text: str, *, brief: str = "", gists: Collection[str] = ()) -> Self:
        self = super().__new__(cls, text)
        self.brief, self.gists = brief, gists
        return self


class Aside(Phrase):
    """Something routine, which a caption leaves out first."""


class Caveat(Phrase):
    """Something that could mislead. A caption leads with these, and never leaves one out."""


class Finding(Caveat):
    """The verdict of a test, or what qualifies it. It comes before the other caveats."""
