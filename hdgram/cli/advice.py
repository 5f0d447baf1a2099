"""The library's errors and warnings, reworded from Python's calls to a command's flags."""

import ast
import re
import shlex
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from hdgram.cli.calls import Call, Given, flag
from hdgram.errors import HdgramError
from hdgram.spec import Spec

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = rf"{_QUOTED}|\[(?:{_QUOTED}|[, ])*\]|-?\d+(?:\.\d+)?|True|False|…"
# What is quoted is the user's own text. It is matched first, so as to be passed over.
_PYTHON = re.compile(
    rf"(?<![^\s(\[])(?:{_QUOTED}"
    rf"|(?P<verb>\w+)\((?P<arguments>(?:{_QUOTED}|[^()'\"])*)\)"
    rf"|(?P<option>\w+)=(?P<value>{_VALUE})?(?![\w/]))"
)


@dataclass(frozen=True)
class Advice:
    calls: Sequence[Call]
    given: Given

    def in_flags(self, message: str) -> str:
        return _PYTHON.sub(self._reworded, message)

    @contextmanager
    def applied(self) -> Iterator[None]:
        def one_line(message: object, *_: Any, **__: Any) -> None:
            print(f"hdgram: warning: {self.in_flags(str(message))}", file=sys.stderr)

        usual, warnings.showwarning = warnings.showwarning, one_line
        try:
            yield
        except HdgramError as error:
            raise HdgramError(self.in_flags(str(error))) from error
        finally:
            warnings.showwarning = usual

    def _reworded(self, found: re.Match[str]) -> str:
        try:
            if found["option"]:
                return self._option(found["option"], found["value"] or "…") or found[0]
            if found["verb"] and (flags := self._call(found["verb"], found["arguments"])):
                return flags
        except SyntaxError, ValueError:
            return found[0]
        return f"{found[0]} in Python" if hasattr(Spec, found["verb"] or "") else found[0]

    def _option(self, option: str, value: str) -> str:
        """Of several calls with this option, it means one that was made, as an added setting."""
        takers = [own for own in self.calls if option in own.flags and own.is_main]
        takers.sort(key=lambda own: (not own.is_in(self.given), own.flags[option] in own.asked_by))
        return _spelled(takers[0].flags[option], _literal(_parsed(value))) if takers else ""

    def _call(self, verb: str, arguments: str) -> str:
        parsed = _parsed(f"verb({arguments})")
        own = next((own for own in self.calls if own.verb == verb and own.is_main), None)
        if own is None or not isinstance(parsed, ast.Call):
            return ""
        values = dict(zip(own.flags, map(_literal, parsed.args), strict=False))
        values |= {str(word.arg): _literal(word.value) for word in parsed.keywords}
        if verb == "reduce" and _is_preliminary(values):
            return _spelled("pca", values["dims"])
        if not values.keys() <= own.flags.keys():
            return ""
        spelled = (_spelled(own.flags[option], value) for option, value in values.items())
        return " ".join(spelled) or (flag(own.asked_by[0]) if hasattr(Spec, verb) else "")


def _is_preliminary(reduce: dict[str, Any]) -> bool:
    """Whether it is a PCA to more dimensions than a chart draws, and so before other steps."""
    dims = reduce.get("dims")
    return reduce.get("method", "pca") == "pca" and isinstance(dims, int) and dims > 3


def _parsed(python: str) -> ast.expr:
    return ast.parse(python.replace("…", "..."), mode="eval").body


def _literal(node: ast.expr) -> Any:
    """A name, as in `xy(x, y)`, stands for any value."""
    return ... if isinstance(node, ast.Name) else ast.literal_eval(node)


def _spelled(name: str, value: Any) -> str:
    if isinstance(value, list):
        return " ".join(_spelled(name, each) for each in value)
    if value is ... or isinstance(value, bool):
        return flag(name if value else f"no_{name}")
    is_punctuation = value in (".", ",")
    return f"{flag(name)} {repr(value) if is_punctuation else shlex.quote(str(value))}"
