"""Run the examples in a page of the manual, and find what each has to show."""

import ast
import doctest
import io
import re
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

import polars as pl

from hdgram.spec.charts import Chart

_FENCED = re.compile(r"(?ms)^```(python|pycon)\n(.*?)^```$")
#: What the reference says that its examples assume.
_PRELUDE = "import hdgram, numpy as np\nfrom hdgram import datasets, hd, shapes\n"


@dataclass(frozen=True)
class Results:
    """The charts of a snippet that are worth a picture, and the text that it gives."""

    shown: list[Chart]
    text: str


@dataclass(frozen=True)
class Snippet:
    code: str
    #: Where it ends in its page.
    end: int
    #: A doctest stands alone and holds its own text. Other snippets build on earlier ones.
    is_doctest: bool

    def run(self, names: dict[str, Any]) -> Results:
        """A chart is shown if it stands alone, or if nothing is yet built on it."""
        shown, printed = dict[object, Chart](), io.StringIO()
        for statement in ast.parse(self.code).body:
            with redirect_stdout(printed):
                values = _execute(statement, names)
            if made := {key: value for key, value in values.items() if isinstance(value, Chart)}:
                used = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
                shown = {key: chart for key, chart in shown.items() if key not in used} | made
            if isinstance(table := values.get(statement), pl.DataFrame):
                print(table, file=printed)
        return Results([*shown.values()], "" if self.is_doctest else printed.getvalue())


def snippets(page: str) -> list[Snippet]:
    found = []
    for match in _FENCED.finditer(page):
        code, is_doctest = match[2], match[1] == "pycon"
        if is_doctest:
            lines = doctest.DocTestParser().get_examples(code)
            code = _PRELUDE + "".join(e.source for e in lines if doctest.SKIP not in e.options)
        found.append(Snippet(code, match.end(), is_doctest))
    return found


def _execute(statement: ast.stmt, names: dict[str, Any]) -> dict[object, Any]:
    """The variables that a statement sets, or else its value, with the statement as its key."""
    if isinstance(statement, ast.Expr):
        return {statement: eval(ast.unparse(statement), names)}
    before = dict(names)
    exec(ast.unparse(statement), names)
    return {name: value for name, value in names.items() if before.get(name) is not value}
