"""Kinds of option value that are SQL strings or Polars expressions."""

import re
from keyword import iskeyword
from typing import Any

import polars as pl

from hdgram.errors import HdgramError
from hdgram.records.kinds import Kind, Schema, Speller, Table, Text

_MOST_OPERATORS = 200


class Expression(Kind):
    """A SQL string, which can be saved, or a Polars expression."""

    wanted = "a SQL string or a Polars expression"

    def accepts(self, value: Any) -> bool:
        return isinstance(value, str | pl.Expr)

    def freeze(self, value: Any, where: str) -> Any:
        if isinstance(value, str):
            _check_sql(value, where)
        try:
            as_expression(value)
        except pl.exceptions.PolarsError as error:
            raise HdgramError(
                f"{where} cannot read the SQL {value!r}: {error}. Put text in single quotes, and "
                "names with spaces or symbols in double quotes."
            ) from None
        return value

    def schema(self) -> Schema:
        return {"type": "string"}


def _check_sql(text: str, where: str) -> None:
    """Polars opens the files of a subquery while it parses, and takes cubic time over operators."""
    bare = re.sub(r"""'[^']*'|"[^"]*\"""", "", text)
    if re.search(r"(?i)\bselect\b", bare) or re.search(
        r"(?i)\bread_(csv|parquet|ipc|n?d?json)\b", text
    ):
        raise HdgramError(
            f"{where} takes one SQL expression, with no subquery and no file to read."
        )
    if len(re.findall(r"(?i)[-+*/%|&^]|\b(?:and|x?or)\b", bare)) > _MOST_OPERATORS:
        raise HdgramError(
            f"{where} takes SQL of up to {_MOST_OPERATORS} operators. Use IN (…), "
            "or a Polars expression."
        )


def as_expression(value: str | pl.Expr) -> pl.Expr:
    return pl.sql_expr(value) if isinstance(value, str) else value


class NamedExpressions(Table):
    """Keyword arguments, each an expression."""

    def __init__(self) -> None:
        super().__init__(Text(), Expression())

    def as_code(self, name: str, value: Any, code: Speller) -> str:
        if all(key.isidentifier() and not iskeyword(key) for key in value):
            return ", ".join(f"{key}={code(each)}" for key, each in value.items())
        return f"**{code(value)}"
