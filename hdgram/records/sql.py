"""The SQL that hdgram accepts: one row-wise expression of listed functions.

Polars opens the files of a subquery while it parses. So sqlglot parses first, and Polars is given
only the tokens that passed, quoted afresh and without comments.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

from sqlglot import TokenType, exp
from sqlglot.errors import SqlglotError
from sqlglot.parser import Parser
from sqlglot.tokens import Tokenizer

from hdgram.errors import HdgramError, did_you_mean

MAX_OPERATORS = 200
FUNCTIONS = frozenset(
    """ABS CBRT CEIL CEILING DIV EXP FLOOR LN LOG LOG10 LOG1P LOG2 MOD PI POW POWER ROUND SIGN SQRT
    TRUNC TRUNCATE ACOS ACOSD ASIN ASIND ATAN ATAN2 ATAN2D ATAND COS COSD COT COTD DEGREES RADIANS
    SIN SIND TAN TAND COALESCE GREATEST IF IFNULL LEAST NULLIF BIT_AND BIT_COUNT BIT_NOT BIT_OR
    BIT_XOR BIT_LENGTH CHAR_LENGTH CHARACTER_LENGTH CONCAT CONCAT_WS ENDS_WITH INITCAP LEFT LENGTH
    LOWER LPAD LTRIM NORMALIZE OCTET_LENGTH REGEXP_LIKE REPLACE REVERSE RIGHT RPAD RTRIM SPLIT_PART
    STARTS_WITH STRPOS SUBSTR UPPER DATE DATE_PART DATETIME STRFTIME STRPTIME TIME TIMESTAMP
    ARRAY_CONTAINS ARRAY_GET ARRAY_LENGTH ARRAY_LOWER ARRAY_MEAN ARRAY_SUM ARRAY_UPPER
    ARRAY_TO_STRING STRING_TO_ARRAY""".split()  # noqa: SIM905
)
#: Files of format 1 may also hold these summaries of a column, perhaps over a window.
SUMMARIES = frozenset(
    """AVG CORR COUNT COVAR COVAR_POP COVAR_SAMP DENSE_RANK FIRST FIRST_VALUE LAG LAST LAST_VALUE
    LEAD MAX MEDIAN MIN QUANTILE_CONT QUANTILE_DISC RANK ROW_NUMBER STDDEV STDDEV_SAMP STDEV
    STDEV_SAMP SUM VAR VAR_SAMP VARIANCE""".split()  # noqa: SIM905
)
_SYNTAX = frozenset(
    """Column Identifier Literal Boolean Null Paren Neg Not And Or Xor Add Sub Mul Div IntDiv Mod
    DPipe EQ NEQ GT GTE LT LTE NullSafeEQ NullSafeNEQ Is In Between Like ILike RegexpLike
    RegexpILike BitwiseAnd BitwiseOr BitwiseXor Case If Cast TryCast DataType DataTypeParam Interval
    Var Extract Substring Trim StrPosition Bracket Array Any Alias""".split()  # noqa: SIM905
)
_WINDOWS = frozenset({"Window", "WindowSpec", "Order", "Ordered", "Star", "Distinct"})
_OPERATORS = frozenset(
    getattr(TokenType, name)
    for name in "PLUS DASH STAR SLASH DIV MOD PIPE DPIPE AMP CARET AND OR XOR".split()  # noqa: SIM905
)
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE)
_NAMES = ("ASC", "CALL", "DESC", "DIV", "EXECUTE", "EXPLAIN", "FETCH", "RENAME", "SHOW")
_PLAIN = re.compile(r"""(?:(?!--|/\*)[^'"`\\#])+""")
#: The most characters in a number or a date, as text.
_VALUE_LENGTH = 32


class _Tokenizer(Tokenizer):
    IDENTIFIERS: ClassVar = ['"', "`"]
    # To Polars these words are names, and these signs are comparisons like any other.
    KEYWORDS: ClassVar = {
        **{w: kind for w, kind in Tokenizer.KEYWORDS.items() if w not in _NAMES},
        **dict.fromkeys(("~", "!~", "!~*", "!~~", "!~~*", "^@", "<=>"), TokenType.EQ),
        "//": TokenType.DIV,
        "XOR": TokenType.OR,
    }


class _Parser(Parser):
    """Knows no function, so that each keeps the name that it was given."""

    FUNCTIONS: ClassVar = {}
    FUNCTION_PARSERS: ClassVar = {
        name: Parser.FUNCTION_PARSERS[name]
        for name in ("CAST", "TRY_CAST", "EXTRACT", "SUBSTRING", "TRIM", "POSITION")
    }


@dataclass(frozen=True)
class ParsedSQL:
    tree: Any
    #: What Polars is given.
    text: str

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column.name for column in self.tree.find_all(exp.Column)))

    @property
    def grows_text(self) -> bool:
        joins = ("CONCAT", "CONCAT_WS", "REPLACE", "LPAD", "RPAD", "ARRAY_TO_STRING")
        return any(isinstance(n, exp.DPipe) or _function(n) in joins for n in self.tree.walk())

    def longest(self, lengths: Mapping[str, float]) -> float:
        """A bound on the length of any text that it makes, from columns of these lengths."""
        return _length(self.tree, lengths)


@lru_cache(256)
def parsed(text: str, *, is_saved: bool = False) -> ParsedSQL:
    try:
        tokens = _Tokenizer().tokenize(text)
        if sum(token.token_type in _OPERATORS for token in tokens) > MAX_OPERATORS:
            raise HdgramError(  # Polars takes cubic time over them
                f"takes SQL of up to {MAX_OPERATORS} operators. Use IN (…), or a Polars expression."
            )
        trees = _Parser().parse_into(exp.Expr, tokens, text)
    except (SqlglotError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else _cause(error)
        raise unreadable(text, cause) from None
    if len(trees) != 1 or trees[0] is None:
        raise unreadable(text, "it is not one expression")
    for node in trees[0].walk():
        _check(node, is_saved)
    return ParsedSQL(trees[0], _spelt(tokens, text))


def unreadable(text: str, cause: object) -> HdgramError:
    return HdgramError(
        f"cannot read the SQL {text[:200]!r}: {cause}. Put text in single quotes, and names with "
        "spaces or symbols in double quotes."
    )


def _cause(error: Any) -> str:
    faults = getattr(error, "errors", None)
    return f"it fails at {faults[0]['highlight']!r}" if faults else "a quote is never closed"


def _function(node: Any) -> str:
    return node.name.upper() if isinstance(node, exp.Anonymous) else ""


def _is_misread(comparison: Any) -> bool:
    """`40 < age < 60` compares a truth with 60, and `age > 40 & smoker` age with some bits."""
    left, right = comparison.this, comparison.expression
    return isinstance(left, _COMPARISONS) or isinstance(
        right, (*_COMPARISONS, exp.BitwiseAnd, exp.BitwiseOr)
    )


def _check(node: Any, is_saved: bool) -> None:
    kind, name = type(node).__name__, _function(node)
    if not is_saved and isinstance(node, _COMPARISONS) and _is_misread(node):
        raise HdgramError(
            "takes SQL, which reads a < x < b, & and | otherwise than Python does. Join "
            "comparisons with AND and OR, or use x BETWEEN a AND b."
        )
    if (
        name in FUNCTIONS
        or kind in _SYNTAX
        or (is_saved and (name in SUMMARIES or kind in _WINDOWS))
    ):
        if kind == "In" and any(node.args.get(part) for part in ("field", "query", "unnest")):
            raise HdgramError("takes a list of values after IN, with no subquery and no file.")
        return
    if name in SUMMARIES or kind == "Window":
        raise HdgramError(
            "takes SQL that works row by row. For a summary of a column, use a Polars expression, "
            "such as pl.col('x') > pl.col('x').mean()."
        )
    if name and not name.startswith("READ_"):
        raise HdgramError(f"has no SQL function {name}.{did_you_mean(name, FUNCTIONS)}")
    raise HdgramError("takes one SQL expression, with no subquery and no file to read.")


def _spelt(tokens: list[Any], text: str) -> str:
    """Quoted text stands apart, so that no prefix or dollar sign changes how Polars reads it."""
    pieces, end = [], 0
    for token in tokens:
        word = text[token.start : token.end + 1]
        is_name = token.token_type == TokenType.IDENTIFIER or "$" in word
        quote = "'" if token.token_type == TokenType.STRING else '"' if is_name else ""
        if quote:
            word = f" {quote}{token.text.replace(quote, 2 * quote)}{quote} "
        elif not _PLAIN.fullmatch(word):
            raise unreadable(text, f"it fails at {word!r}")
        pieces.append(" " * (token.start > end) + word)
        end = token.end + 1
    return "".join(pieces)


def _length(node: Any, lengths: Mapping[str, float]) -> float:
    if isinstance(node, exp.Column):
        return lengths.get(node.name, _VALUE_LENGTH)
    if isinstance(node, exp.Literal):
        return len(node.name)
    parts, name = [_length(part, lengths) for part in node.iter_expressions()], _function(node)
    if name in ("LPAD", "RPAD") and len(node.expressions) > 1:
        width = node.expressions[1]
        return max(
            *parts,
            float(width.name) if isinstance(width, exp.Literal) and width.is_number else math.inf,
        )
    if name in ("REPLACE", "ARRAY_TO_STRING") and parts:
        return (parts[0] + 1) * (parts[-1] + 1)
    if name == "CONCAT_WS" and parts:
        return sum(parts) + parts[0] * len(parts)
    return max(sum(parts), _VALUE_LENGTH)
