"""Numbers as people type them: 1,234.5 and 1.234,5, 45%, $12, (3), −7."""

import polars as pl

_GROUP = r"[ \u00a0\u202f\u2009'’]"
_FULL_WIDTH = {chr(ord(c) + 0xFEE0): c for c in "0123456789.,+-%"}
_DRESSING = r"^\s*\p{Sc}\s*|\s*[%\p{Sc}]\s*$"


def _pattern(decimal: str, thousands: str) -> str:
    marked = rf"(?:{thousands}[0-9]{{2}})*(?:{thousands}[0-9]{{3}})+"
    grouped = rf"[1-9][0-9]{{0,2}}(?:{marked}|(?:{_GROUP}[0-9]{{3}})+)"
    number = (
        rf"(?:(?:{grouped}|0|[1-9][0-9]*)(?:{decimal}[0-9]*)?|{decimal}[0-9]+)(?:[eE][-+]?[0-9]+)?"
    )
    return rf"^[-+]?(?:{number}|(?i:inf|infinity))$"


PATTERNS = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}
#: Cells that need no undressing, as nearly all are.
WHOLE_OR_POINTED = r"^-?[0-9]+(?:\.[0-9]+)?$"


def undressed(cells: pl.Expr) -> pl.Expr:
    """Without currency and percent signs, and with every kind of minus as a hyphen."""
    signed = (
        cells.str.replace_many(_FULL_WIDTH)
        .str.replace(r"^\((.*)\)$|^([0-9][0-9.,]*)-$", "-${1}${2}")
        .str.replace(r"^[−–]", "-")
    )
    return (
        signed.str.replace(r"^([-+])\p{Sc}\s*", "${1}")
        .str.replace_all(_DRESSING, "")
        .str.replace("^−", "-")
    )


def plain(cells: pl.Expr, decimal: str) -> pl.Expr:
    """Undressed numbers as Polars can cast them."""
    thousands = "," if decimal == "." else r"\."
    return cells.str.replace_all(f"{thousands}|{_GROUP}", "").str.replace(",", ".", literal=True)
