"""Kinds of option value. Each checks a value, freezes it, and describes itself as JSON Schema."""

import copy
import math
from collections.abc import Callable, Collection, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from hdgram.errors import HdgramError, unknown

Schema = dict[str, Any]
Speller = Callable[[Any], str]


class Kind:
    wanted = "a value"
    #: Whether a value may have one entry for each input row.
    takes_vectors = False
    #: Whether a value may name a column.
    names_columns = False

    def check(self, value: Any, where: str) -> Any:
        """The value as the record keeps it. `where` names the option in errors."""
        if not self.accepts(value):
            shown = repr(value)
            shown = shown if len(shown) < 60 else f"a {type(value).__name__}"
            raise HdgramError(f"{where} takes {self.wanted}, not {shown}.")
        return self.freeze(value, where)

    def accepts(self, value: Any) -> bool:
        raise NotImplementedError

    def schema(self) -> Schema:
        raise NotImplementedError

    def freeze(self, value: Any, where: str) -> Any:
        return value

    def is_several(self, value: Any) -> bool:
        """Whether `value` is a list of alternatives."""
        return is_sequence(value)

    def claims(self, value: Any) -> Collection[Any]:
        """The columns, and vectors, that `value` uses as labels or keys."""
        return ()

    def as_code(self, name: str, value: Any, code: Speller) -> str:
        return f"{name}={code(value)}"


def is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple | range) or (
        isinstance(value, np.ndarray) and value.ndim > 0
    )


def code(value: Any, inner: Speller | None = None) -> str:
    """A value as Python source, or in angle brackets if it has no short one."""
    inner = inner or code
    if isinstance(value, tuple):
        return f"[{', '.join(map(inner, value))}]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{inner(k)}: {inner(v)}" for k, v in value.items()) + "}"
    if isinstance(value, pl.Series | pl.DataFrame):
        return f"<{len(value):,} {'values' if isinstance(value, pl.Series) else 'rows'}>"
    return f"<{value}>" if isinstance(value, pl.Expr) else getattr(value, "__name__", repr(value))


class Flag(Kind):
    wanted = "True or False"

    def accepts(self, value: Any) -> bool:
        return isinstance(value, bool | np.bool_)

    def freeze(self, value: Any, where: str) -> bool:
        return bool(value)

    def schema(self) -> Schema:
        return {"type": "boolean"}


class Text(Kind):
    wanted = "text"

    def accepts(self, value: Any) -> bool:
        return isinstance(value, str)

    def freeze(self, value: Any, where: str) -> str:
        return str(value)

    def schema(self) -> Schema:
        return {"type": "string"}


class Choice(Text):
    def __init__(self, *names: str) -> None:
        if not all(isinstance(name, str) for name in names):
            raise HdgramError("Choice takes each name apart, as in Choice('a', 'b').")
        self.names = names
        self.wanted = " or ".join(map(repr, names)) if len(names) < 5 else "a name"

    def freeze(self, value: Any, where: str) -> str:
        if value not in self.names:
            raise unknown(where.replace("(", "() ").removesuffix("=…)"), value, self.names)
        return str(value)

    def schema(self) -> Schema:
        return {"enum": list(self.names)}


class Number(Kind):
    whole = False

    def __init__(self, low: float = -math.inf, high: float = math.inf) -> None:
        self.low, self.high = low, high
        self.wanted = "a whole number" if self.whole else "a number"
        if high < math.inf:
            self.wanted += f" from {low:,} to {high:,}"
        elif low > -math.inf:
            self.wanted += f" of at least {low:,}"

    def accepts(self, value: Any) -> bool:
        if isinstance(value, bool) or not isinstance(value, Integral if self.whole else Real):
            return False
        number: Any = value
        return bool(self.low <= number <= self.high and abs(number) < 1e300)

    def freeze(self, value: Any, where: str) -> float:
        return int(value) if isinstance(value, Integral) else float(value)

    def schema(self) -> Schema:
        bounds = {"minimum": self.low, "maximum": self.high}
        return {
            "type": "integer" if self.whole else "number",
            **{name: bound for name, bound in bounds.items() if math.isfinite(bound)},
        }


class Whole(Number):
    whole = True


class Scalar(Kind):
    """One cell of a column, such as a category."""

    wanted = "a single value"

    def accepts(self, value: Any) -> bool:
        return value is None or np.isscalar(value) or hasattr(value, "isoformat")

    def freeze(self, value: Any, where: str) -> Any:
        return value.item() if isinstance(value, np.generic) else value

    def schema(self) -> Schema:
        return {"type": ["string", "number", "boolean", "null", "object"]}


class Many(Kind):
    """A list by nature, kept as a tuple. Without a fixed `length`, one item stands for a list."""

    def __init__(self, item: Kind, length: int | None = None) -> None:
        self.item, self.length, self.names_columns = item, length, item.names_columns
        self.wanted = f"a list of {length} values" if length else f"{item.wanted}, or a list"

    def accepts(self, value: Any) -> bool:
        if self.length:
            return is_sequence(value) and len(value) == self.length
        return is_sequence(value) or isinstance(value, pl.Series) or self.item.accepts(value)

    def freeze(self, value: Any, where: str) -> tuple[Any, ...]:
        alone = not self.length and self.item.accepts(value)
        return tuple(self.item.check(each, where) for each in ([value] if alone else value))

    def claims(self, value: Any) -> Collection[Any]:
        return [column for each in value or () for column in self.item.claims(each)]

    def schema(self) -> Schema:
        array = {"type": "array", "items": self.item.schema()}
        if self.length:
            return {**array, "minItems": self.length, "maxItems": self.length}
        return {"anyOf": [self.item.schema(), array]}


class Dict(Kind):
    """A mapping, kept as a private dict."""

    def __init__(self, key: Kind, item: Kind) -> None:
        self.key, self.item = key, item
        self.names_columns = key.names_columns or item.names_columns
        self.wanted = "a mapping"

    def accepts(self, value: Any) -> bool:
        return isinstance(value, Mapping)

    def freeze(self, value: Any, where: str) -> dict[Any, Any]:
        return {self.key.check(k, where): self.item.check(v, where) for k, v in value.items()}

    def schema(self) -> Schema:
        pairs = {"$pairs": {"type": "array"}}
        return {"type": "object", "properties": pairs, "additionalProperties": self.item.schema()}


class Either(Kind):
    def __init__(self, *kinds: Kind) -> None:
        self.kinds, self.names_columns = kinds, any(kind.names_columns for kind in kinds)
        self.wanted = " or ".join(kind.wanted for kind in kinds)

    def accepts(self, value: Any) -> bool:
        return any(kind.accepts(value) for kind in self.kinds)

    def freeze(self, value: Any, where: str) -> Any:
        return next(kind for kind in self.kinds if kind.accepts(value)).freeze(value, where)

    def schema(self) -> Schema:
        return {"anyOf": [schema for kind in self.kinds if (schema := kind.schema())]}


class Estimator(Kind):
    """A scikit-learn estimator, copied so that later changes to it do not reach the spec."""

    wanted = "a scikit-learn estimator"

    def accepts(self, value: Any) -> bool:
        return hasattr(value, "fit") and not isinstance(value, type)

    def freeze(self, value: Any, where: str) -> Any:
        return copy.deepcopy(value)

    def is_several(self, value: Any) -> bool:
        return is_sequence(value) and not self.accepts(value)

    def schema(self) -> Schema:
        return {}


class Function(Kind):
    wanted = "a function"

    def accepts(self, value: Any) -> bool:
        return callable(value)

    def schema(self) -> Schema:
        return {}


class Numbers(Kind):
    """A vector, matrix or stack of finite numbers, kept as nested tuples."""

    def __init__(self, *depths: int) -> None:
        self.depths = depths
        self.wanted = f"a {' or '.join(f'{depth}-D' for depth in depths)} array of finite numbers"

    def accepts(self, value: Any) -> bool:
        try:
            array = np.asarray(value, float)
        except ValueError, TypeError, OverflowError:
            return False
        return array.ndim in self.depths and array.size > 0 and bool((np.abs(array) < 1e100).all())

    def freeze(self, value: Any, where: str) -> tuple[Any, ...]:
        def frozen(part: list[Any]) -> tuple[Any, ...]:
            return tuple(map(frozen, part)) if isinstance(part[0], list) else tuple(part)

        return frozen(np.asarray(value, float).tolist())

    def schema(self) -> Schema:
        return {"type": "array"}
