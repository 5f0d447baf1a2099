"""A plan as the JSON of a spec file."""

import datetime as dt
import hashlib
import json
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.examples import Example
from hdgram.data.io import stamp
from hdgram.data.io.folders import files_of
from hdgram.data.roles import chosen_columns
from hdgram.data.source import Source
from hdgram.engine.chain import Chain
from hdgram.engine.fitted import Transform
from hdgram.errors import HdgramError
from hdgram.records.record import Record
from hdgram.scene.composition import Composition, Plan
from hdgram.serialize import FORMAT, LAYOUTS
from hdgram.serialize.columns import ColumnsRead, every_chain
from hdgram.serialize.tables import column_to_json, frame_to_json, input_to_json

_LINE = 100


def as_spec_file(plan: Plan, folder: Path) -> str:
    """The text of a spec file that is to stand in `folder`."""
    return pretty({"hdgram": FORMAT, **_Writer(folder, plan).plan(plan)}) + "\n"


def digest(path: Path) -> str:
    """The SHA-256 of a file, or of the files that a folder stands for, one after another."""
    stamp(path)
    total = hashlib.sha256()
    for file in sorted(files_of(path)):
        with file.open("rb") as content:
            hashlib.file_digest(content, lambda: total)
    return total.hexdigest()


def pretty(value: Any, indent: str = "") -> str:
    """JSON with whatever fits, and every list of plain values, on one line: one verb, one line."""
    inner, as_line = indent + "  ", partial(json.dumps, ensure_ascii=False, allow_nan=False)
    is_list = isinstance(value, list)
    if not isinstance(value, dict) and not (is_list and {list, dict} & set(map(type, value))):
        return as_line(value)
    is_steps = is_list and isinstance(value[0], dict)
    if (
        indent
        and not (is_steps or _is_long(value))
        and len(indent + (flat := as_line(value))) <= _LINE
    ):
        return flat
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + pretty(each, inner) for each in value) + f"\n{indent}]"
    lines = (
        f"{inner}{json.dumps(key, ensure_ascii=False)}: {pretty(each, inner)}"
        for key, each in value.items()
    )
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def _without_labels(option: str, value: Any) -> Any:
    """Of a table of reference rows, only the numbers are read."""
    is_reference = option == "reference" and isinstance(value, pl.DataFrame)
    return value.select(pl.selectors.numeric() | pl.selectors.boolean()) if is_reference else value


def _is_long(value: Any) -> bool:
    """Whether it cannot fit a line, which spares spelling it out to see."""
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return len(parts) > _LINE or any(map(_is_long, parts))


class _Writer:
    def __init__(self, folder: Path, whole: Plan) -> None:
        self.folder, self.sources, self.chains = folder, list[Source](), list(every_chain(whole))

    def plan(self, plan: Plan) -> dict[str, Any]:
        if isinstance(plan, Composition):
            head: dict[str, Any] = {
                LAYOUTS[plan.operator]: [self.plan(part) for part in plan.parts]
            }
        else:
            head = {**self._source(plan.source), "seed": plan.seed}
        return {**head, "verbs": [self._record(record) for record in plan.records]}

    def _source(self, source: Source) -> dict[str, Any]:
        if source in self.sources:
            return {"data": {"same_as": self.sources.index(source)}}
        self.sources.append(source)
        choices: dict[str, Any] = {"features": source.features, "exclude": source.exclude}
        choices = {
            name: tuple(chosen_columns(source.profile(), c, name)) if isinstance(c, pl.Expr) else c
            for name, c in choices.items()
            if c is not None
        }
        info, data = source.feature_info, dict[str, Any]()
        if source.example:
            data = self._example(source.example)
        elif source.path:
            options = self._value(source.options.chosen(), "hd()")
            data = {
                "path": self._way_to(source.path),
                "sha256": digest(source.path),
                "options": options,
            }
        if not data or (info is not None and not source.info_example):
            used = ColumnsRead(source, [chain for chain in self.chains if chain.source is source])
            info = used.info(info)
        if not data:
            data, roles = input_to_json(used.narrowed()), used.roles[0]
            data["options"] = self._value(source.options.chosen(), "hd()")
            # The rules would not find a block again among the few columns that are kept.
            if not used.reads_features and roles.rule != "columns":
                choices["features"] = tuple(name for name in roles.features if name in used.kept)
        saved = {name: self._value(choice, "hd()") for name, choice in choices.items()}
        if source.info_example:
            saved["feature_info"] = self._example(source.info_example)
        elif info is not None:
            saved["feature_info"] = {"table": frame_to_json(info)}
        return {"data": {name: value for name, value in data.items() if value != {}}, **saved}

    def _example(self, example: Example) -> dict[str, Any]:
        return {"dataset": example.name, "options": self._value(example.options, "hd()")}

    def _way_to(self, path: Path) -> str:
        try:
            return Path(os.path.relpath(path.resolve(), self.folder.resolve())).as_posix()
        except ValueError:  # on Windows, there is no relative path to another drive
            return path.resolve().as_posix()

    def _record(self, record: Record) -> dict[str, Any]:
        if isinstance(record, Transform):
            raise HdgramError(
                "A spec from fit().transform() holds fitted steps, which a spec file cannot. Save "
                "the chain that was fitted, or pickle the fit."
            )
        return {
            "verb": record.verb,
            **{
                name: self._value(_without_labels(name, v), f"{record.verb}({name}=…)")
                for name, v in record.chosen().items()
            },
        }

    def _value(self, value: Any, where: str) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if (
            value is None
            or isinstance(value, str | int)
            or (isinstance(value, float) and np.isfinite(value))
        ):
            return value
        if isinstance(value, tuple):
            return [self._value(each, where) for each in value]
        if isinstance(value, Mapping):
            if all(isinstance(key, str) and not key.startswith("$") for key in value):
                return {key: self._value(each, where) for key, each in value.items()}
            return {"$pairs": self._value(tuple(value.items()), where)}
        if isinstance(value, Chain):
            return {"$spec": self.plan(value)}
        if isinstance(value, pl.Series):
            return {"$column": column_to_json(value)}
        if isinstance(value, pl.DataFrame):
            return {"$table": frame_to_json(value)}
        if isinstance(value, dt.date):
            return {"$datetime" if isinstance(value, dt.datetime) else "$date": value.isoformat()}
        if isinstance(value, pl.Expr):
            what, instead = "a Polars expression", 'Write it as a SQL string, such as "mass > 4000"'
        else:
            what = f"a Python object ({type(value).__name__})"
            instead = "Give it by name, such as 'lda', 'tree', 'cosine' or 'pca'"
        raise HdgramError(f"{where} holds {what}, which a spec file cannot. {instead}.")
