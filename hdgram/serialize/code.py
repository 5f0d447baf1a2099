"""A plan as the Python chain that builds it."""

import re
from collections import Counter
from typing import Any

import polars as pl

from hdgram.data.examples import Example
from hdgram.data.source import Source
from hdgram.engine.chain import Chain
from hdgram.records.kinds import code
from hdgram.scene.composition import Composition, Plan

_LINE = 88
_LISTED_VALUES = 200


def as_code(plan: Plan) -> str:
    """One expression. Data in memory stands as `data`, and a start used twice gets a name."""
    counting = _Writer(set())
    counting.written(plan)
    return _Writer({start for start, uses in counting.uses.items() if uses > 1}).written(plan)


class _Writer:
    def __init__(self, shared: set[tuple[Source, int]]) -> None:
        self.shared, self.uses = shared, Counter[tuple[Source, int]]()
        self.names: dict[tuple[Source, int], str] = {}
        self.tables: list[Source] = []

    def written(self, plan: Plan) -> str:
        links = self._links(plan)
        return flat if len(flat := "".join(links)) <= _LINE else _wrapped("\n".join(links))

    def _links(self, plan: Plan) -> list[str]:
        if isinstance(plan, Composition):
            parts = ["".join(self._links(part)) for part in plan.parts]
            flat = f" {plan.operator} ".join(parts)
            head = f"({flat})" if len(flat) < _LINE else _wrapped(f"\n{plan.operator} ".join(parts))
        else:
            head = self._start(plan)
        return [head, *(f".{record.as_code(self._code)}" for record in plan.records)]

    def _code(self, value: Any) -> str:
        if isinstance(value, Chain):
            return "".join(self._links(value))
        if (
            isinstance(value, pl.Series)
            and len(value) <= _LISTED_VALUES
            and not value.dtype.is_temporal()
        ):
            order = (
                f", pl.Enum({value.dtype.categories.to_list()!r})"
                if isinstance(value.dtype, pl.Enum)
                else ""
            )
            items = value.fill_nan(None) if value.dtype.is_float() else value
            return f"pl.Series({value.name!r}, {items.to_list()!r}{order})"
        return code(value, self._code)

    def _start(self, chain: Chain) -> str:
        source, start = chain.source, (chain.source, chain.seed)
        self.uses[start] += 1
        if self.uses[start] > 1:
            return self.names.get(start, "")
        options: dict[str, Any] = {
            "features": source.features,
            "exclude": source.exclude,
            "seed": chain.seed or None,
        }
        words = [
            self._data(source),
            *(
                f"{n}={self._code(v)}"
                for n, v in {**options, **source.options.chosen()}.items()
                if v is not None
            ),
        ]
        if source.feature_info is not None:
            info = _call(source.info_example) if source.info_example else "feature_info"
            words.append(f"feature_info={info}")
        call = f"hd({', '.join(words)})"
        if start not in self.shared:
            return call
        self.names[start] = f"base{len(self.names) + 1 if self.names else ''}"
        return f"({self.names[start]} := {call})"

    def _data(self, source: Source) -> str:
        if source.example:
            return _call(source.example)
        if source.path:
            return repr(str(source.path))
        self.tables.append(source)
        return f"data{len(self.tables) if len(self.tables) > 1 else ''}"


def _call(example: Example) -> str:
    options = ", ".join(f"{name}={value!r}" for name, value in example.options.items())
    return f"{'' if '.' in example.name else 'datasets.'}{example.name}({options})"


def _wrapped(lines: str) -> str:
    return "(\n" + re.sub("(?m)^", "    ", lines) + "\n)"
