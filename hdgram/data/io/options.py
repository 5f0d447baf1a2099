"""The options that override the reader's guesses."""

import codecs
from typing import Any

from hdgram.errors import HdgramError
from hdgram.records.kinds import Choice, Either, Flag, Many, Number, Text, Whole
from hdgram.records.record import Record, option

#: The options that also apply to data in memory.
IN_MEMORY = frozenset({"missing", "layer"})


class ReadOptions(Record):
    verb = "read"
    separator: str | None = option(Text(), default=None)
    decimal: str | None = option(Choice(".", ","), default=None)
    header: bool | tuple[int, ...] | None = option(Either(Flag(), Many(Whole(0))), default=None)
    missing: tuple[Any, ...] = option(Many(Either(Text(), Number())), default=())
    encoding: str | None = option(Text(), default=None)
    date_format: str | None = option(Text(), default=None)
    sheet: str | int | None = option(Either(Text(), Whole(0)), default=None)
    variable: str | None = option(Text(), default=None)
    layer: str | None = option(Text(), default=None)
    transpose: bool = option(Flag(), default=False)

    def check(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise HdgramError(
                f"separator= takes one character, such as ';', not {self.separator!r}."
            )
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise HdgramError(
                f"Unknown encoding {self.encoding!r}. Try 'utf-8' or 'cp1252'."
            ) from None
