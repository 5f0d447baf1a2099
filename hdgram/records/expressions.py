"""Kinds of option value that are SQL strings or Polars expressions."""

from keyword import iskeyword
from typing import TYPE_CHECKING, Any

import polars as pl

from hdgram.errors import HdgramError
from hdgram.records.kinds import Dict, Kind, Schema, Speller, Text

if TYPE_CHECKING:
    from hdgram.records.sql import ParsedSQL


class Expression(Kind):
    """A SQL string, which can be saved, or a Polars expression."""

    wanted = "a SQL string or a Polars expression"

    def accepts(self, value: Any) -> bool:
        return isinstance(value, str | pl.Expr)

    def freeze(self, value: Any, where: str) -> Any:
        try:
            as_expression(value)
        except HdgramError as error:
            raise HdgramError(f"{where} {error}") from None
        return value

    def schema(self) -> Schema:
        return {"type": "string"}


class SavedSQL(str):
    """SQL from a spec file, where format 1 allows summaries of a column."""


def query_of(text: str) -> ParsedSQL:
    from hdgram.records.sql import parsed

    return parsed(str(text), is_saved=isinstance(text, SavedSQL))


def as_expression(value: str | pl.Expr) -> pl.Expr:
    if isinstance(value, pl.Expr):
        return value
    from hdgram.records.sql import unreadable

    try:
        return pl.sql_expr(query_of(value).text)
    except pl.exceptions.PolarsError as error:
        raise unreadable(value, error) from None


class NamedExpressions(Dict):
    """Keyword arguments, each an expression."""

    def __init__(self) -> None:
        super().__init__(Text(), Expression())

    def as_code(self, name: str, value: Any, code: Speller) -> str:
        if all(key.isidentifier() and not iskeyword(key) for key in value):
            return ", ".join(f"{key}={code(each)}" for key, each in value.items())
        return f"**{code(value)}"
