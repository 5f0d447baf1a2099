"""A Vega expression that NumPy can compute with, so that one formula serves both renderers."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from hdgram.methods.arrays import Array

#: Each operator, and how tightly it binds.
_OPERATORS = {
    np.bitwise_and: ("&&", 1), np.equal: ("==", 2), np.less: ("<", 2), np.less_equal: ("<=", 2),
    np.greater: (">", 2), np.add: ("+", 3), np.subtract: ("-", 3), np.multiply: ("*", 4),
    np.true_divide: ("/", 4), np.remainder: ("%", 4),
}  # fmt: skip
_PREFIXES = {np.negative: "-", np.invert: "!"}
_FUNCTIONS: dict[Any, str] = {
    np.power: "pow", np.minimum: "min", np.maximum: "max", np.rint: "round", np.clip: "clamp",
    **{f: f.__name__ for f in (np.sqrt, np.floor, np.cos, np.sin, np.hypot)},
}  # fmt: skip
_PREFIX, _ATOM = 5, 6


class Formula(NDArrayOperatorsMixin):
    def __init__(self, text: str, binding: int = _ATOM) -> None:
        self.text, self.binding = text, binding

    def __str__(self) -> str:
        return self.text

    def __array_ufunc__(self, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
        if ufunc in _PREFIXES:
            return Formula(_PREFIXES[ufunc] + _operand(inputs[0], _ATOM), _PREFIX)
        if ufunc not in _OPERATORS:
            return Formula(f"{_FUNCTIONS[ufunc]}({', '.join(map(spelled, inputs))})")
        (sign, binding), (a, b) = _OPERATORS[ufunc], inputs
        if (sign, spelled(b)) in (("+", "0"), ("-", "0"), ("*", "1")):
            return a
        if (sign, spelled(a)) in (("+", "0"), ("*", "1")):
            return b
        return Formula(f"{_operand(a, binding)} {sign} {_operand(b, binding + 1)}", binding)

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        if function is np.where:
            return Formula("{} ? {} : {}".format(*(_operand(value, 1) for value in inputs)), 0)
        return self.__array_ufunc__(function, "__call__", *inputs)


def spelled(value: Any) -> str:
    """A formula, a number, a flag or a nested list of them, as Vega reads it."""
    if isinstance(value, list):
        return f"[{', '.join(map(spelled, value))}]"
    value = value.item() if isinstance(value, np.generic | np.ndarray) else value
    if isinstance(value, bool):
        return json.dumps(value)
    return str(value) if isinstance(value, Formula) else f"{value:.10g}"


def _operand(value: Any, binding: int) -> str:
    own = value.binding if isinstance(value, Formula) else _PREFIX
    return spelled(value) if own >= binding else f"({spelled(value)})"


def datum(field: str) -> Formula:
    return Formula(f"datum.{field}")


def point_of(fields: Iterable[str]) -> Array:
    return np.array([datum(field) for field in fields], object)
