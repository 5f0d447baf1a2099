"""A spec file back into a plan. Nothing in it is run, unpickled or fetched, but a named dataset."""

import datetime as dt
import json
from pathlib import Path
from traceback import walk_tb
from typing import Any

import polars as pl

from hdgram import datasets, shapes  # noqa: F401  they register the named datasets
from hdgram.data.examples import MAKERS
from hdgram.data.inputs import Input
from hdgram.data.io import stamp
from hdgram.data.io.folders import files_of
from hdgram.data.io.options import IN_MEMORY
from hdgram.data.source import SEED, Source
from hdgram.engine.chain import Chain
from hdgram.errors import HdgramError, UnusedOptionError, unknown, warn
from hdgram.limits import MAX_PANELS
from hdgram.records.expressions import Expression, NamedExpressions, SavedSQL
from hdgram.records.kinds import Text
from hdgram.records.record import Record
from hdgram.records.registry import lookup
from hdgram.scene.composition import Composition, Plan
from hdgram.serialize import FORMAT, LAYOUTS
from hdgram.serialize.tables import column_from_json, frame_from_json, input_from_json
from hdgram.serialize.write import digest

MAX_DEPTH = 20
MAX_VERBS = 1_000
MAX_BYTES = 200 * 2**20
_CHAIN_KEYS = ("data", "features", "exclude", "feature_info", "seed", "verbs")
_MALFORMED = (
    KeyError,
    TypeError,
    ValueError,
    AttributeError,
    IndexError,
    OverflowError,
    OSError,
    pl.exceptions.PolarsError,
)


def read_spec_file(path: Path, data: Any) -> Plan:
    stamp(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise HdgramError(f"it is over {MAX_BYTES // 2**20} MB, which no spec file is.")
        return _Reader(path.parent, data).plan(_unversioned(json.loads(path.read_bytes())), 0)
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno} is not valid JSON ({error.msg})."
    except RecursionError:
        cause = "it is nested too deeply."
    except HdgramError as error:
        raise type(error)(f"Cannot load {path.name}: {error}") from error
    except _MALFORMED as error:
        if not _is_about_the_file(error):
            raise
        detail = (
            f"{error} is missing or unknown"
            if isinstance(error, KeyError)
            else str(error).split("\n")[0]
        )
        cause = f"a value has the wrong form ({detail}). Check it against hdgram.schema.json."
    raise HdgramError(f"Cannot load {path.name}: {cause}")


def _is_about_the_file(error: Exception) -> bool:
    """Whether it arose where the file's values are taken apart, and so is no bug elsewhere."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__))
    last = [name for name in modules if name.startswith("hdgram.")][-1]
    return last.startswith(
        ("hdgram.serialize", "hdgram.datasets", "hdgram.shapes", "hdgram.data.examples")
    )


def _unversioned(saved: Any) -> dict[str, Any]:
    version = saved.get("hdgram") if isinstance(saved, dict) else None
    if type(version) is not int or version < 1:
        raise HdgramError(
            'it is no spec file, as it lacks "hdgram": 1. Make one with save("name.hd.json").'
        )
    if version > FORMAT:
        raise HdgramError(
            f"it has format {version}, and this hdgram reads up to {FORMAT}. Upgrade hdgram."
        )
    return {key: value for key, value in saved.items() if key not in ("hdgram", "$schema")}


def _as_saved(record: type[Record], option: str, value: Any) -> Any:
    kind = record.options[option].kind if option in record.options else None
    if isinstance(kind, NamedExpressions) and isinstance(value, dict):
        return {name: SavedSQL(e) if isinstance(e, str) else e for name, e in value.items()}
    return SavedSQL(value) if isinstance(kind, Expression) and isinstance(value, str) else value


def _built(record: type[Record], options: dict[str, Any], folder: Path) -> Record:
    """Format 1 may hold options and verbs that do nothing. They are warned of, so that it opens."""
    try:
        built = record(**options)
    except UnusedOptionError as error:
        warn(str(error))
        return _built(
            record, {n: value for n, value in options.items() if n != error.option}, folder
        )
    return built.replaced(folder=folder.resolve())


class _Reader:
    def __init__(self, folder: Path, data: Any) -> None:
        self.folder, self.data = folder, data
        self.sources: list[Source | None] = []

    def plan(self, saved: dict[str, Any], depth: int) -> Plan:
        operator = next((sign for sign, key in LAYOUTS.items() if key in saved), None)
        allowed = (LAYOUTS[operator], "verbs") if operator else _CHAIN_KEYS
        for key in saved.keys() - allowed:
            raise unknown("key", key, allowed)
        if depth > MAX_DEPTH or len(saved.get("verbs", ())) > MAX_VERBS:
            raise HdgramError(
                f"specs nest up to {MAX_DEPTH} deep, with up to {MAX_VERBS:,} verbs each."
            )
        if operator is None:
            source, seed = self._source(saved, depth), SEED.check(saved.get("seed", 0), "seed")
            return Chain(source, seed, self._records(saved, depth))
        if not 0 < len(parts := saved[LAYOUTS[operator]]) <= MAX_PANELS:
            raise HdgramError(f"{LAYOUTS[operator]!r} takes 1 to {MAX_PANELS} specs.")
        plans = tuple(self.plan(part, depth + 1) for part in parts)
        records = self._records(saved, depth)
        for verb in {record.verb for record in records} - {"brush", "style"}:
            raise HdgramError(f"only brush and style apply to a whole composition, not {verb!r}.")
        return Composition(plans, operator, records)

    def _records(self, saved: dict[str, Any], depth: int) -> tuple[Record, ...]:
        records = []
        for step in saved.get("verbs", ()):
            record = lookup(Text().check(step["verb"], "verb"))
            options = {
                name: _as_saved(record, name, self._value(value, depth))
                for name, value in step.items()
                if name != "verb"
            }
            records.append(_built(record, options, self.folder))
        return tuple(records)

    def _source(self, saved: dict[str, Any], depth: int) -> Source:
        about = saved["data"]
        if "same_as" in about:
            if (earlier := self.sources[about["same_as"]]) is None:
                raise HdgramError("a source cannot be the same as itself.")
            return earlier
        place = len(self.sources)
        self.sources.append(None)
        data = self._data(about) if self.data is None else self.data
        options = {} if "dataset" in about else self._value(about.get("options", {}), depth)
        if isinstance(data, Input):  # saved as the options left it
            options = {}
        elif not isinstance(data, Path | str):
            options = {name: value for name, value in options.items() if name in IN_MEMORY}
        features, exclude = (
            self._value(saved.get(name), depth) for name in ("features", "exclude")
        )
        if isinstance(data, Input) and isinstance(exclude, list):  # the file need not hold those
            held = {*data.frame.collect_schema(), *data.matrix_names, *data.spread}
            exclude = [name for name in exclude if name in held]
        info = saved.get("feature_info") and self._data(saved["feature_info"])
        source = self.sources[place] = Source(data, features, exclude, info, options)
        return source

    def _data(self, about: dict[str, Any]) -> Any:
        if "dataset" in about:
            if about["dataset"] not in MAKERS:
                raise unknown("dataset", about["dataset"], MAKERS)
            return MAKERS[about["dataset"]](**about.get("options", {}))
        if "path" not in about:
            return input_from_json(about)
        path = self.folder / about["path"]
        is_there = path.is_file() or path.is_dir()
        if not self._is_inside(path):
            # The hash shows that whoever wrote the spec already had the data.
            if not (is_there and "sha256" in about and digest(path) == about["sha256"]):
                raise HdgramError(
                    f"its data file {about['path']!r} is outside the spec's folder, and is missing "
                    "or not the file that it was saved with. If you trust it, pass it as data=."
                )
        elif not is_there:
            raise HdgramError(
                f"its data file {str(path)!r} is not there. Put it back, or pass data=."
            )
        elif "sha256" in about and digest(path) != about["sha256"]:
            warn(f"{about['path']} has changed since this spec was saved, so the chart may differ.")
        return path

    def _is_inside(self, path: Path) -> bool:
        """Wherever any links lead."""
        folder = self.folder.resolve()
        if not path.resolve().is_relative_to(folder):
            return False
        return all(file.resolve().is_relative_to(folder) for file in files_of(path))

    def _value(self, value: Any, depth: int) -> Any:
        if depth > MAX_DEPTH + 8:
            raise RecursionError
        if isinstance(value, list):
            return [self._value(each, depth + 1) for each in value]
        if not isinstance(value, dict):
            return value
        match list(value.items()):
            case [("$spec", inner)]:
                return self.plan(inner, depth + 1)
            case [("$column", inner)]:
                return column_from_json(inner)
            case [("$table", inner)]:
                return frame_from_json(inner)
            case [("$pairs", inner)]:
                return dict(self._value(inner, depth + 1))
            case [("$date" | "$datetime" as tag, inner)]:
                return (dt.date if tag == "$date" else dt.datetime).fromisoformat(inner)
        return {key: self._value(each, depth + 1) for key, each in value.items()}
