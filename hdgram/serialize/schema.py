"""The JSON Schema of spec files, from the records' own declarations."""

import json
from typing import Any

from hdgram import datasets, shapes  # noqa: F401  they register the named datasets
from hdgram.data.examples import MAKERS
from hdgram.data.io.options import ReadOptions
from hdgram.data.source import SEED
from hdgram.records.kinds import Schema
from hdgram.records.record import REQUIRED, Option, Record
from hdgram.records.registry import registered
from hdgram.serialize import FORMAT, LAYOUTS

_NAMES = {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"$ref": "#/$defs/inner"}]}


def schema() -> Schema:
    known = registered()
    top = {"hdgram": {"const": FORMAT}, "$schema": {"type": "string"}}
    parts = {"type": "array", "items": {"$ref": "#/$defs/spec"}, "minItems": 1}
    chain = {
        "data": {"$ref": "#/$defs/data"}, "features": _NAMES, "exclude": _NAMES,
        "feature_info": {"$ref": "#/$defs/data"}, "seed": SEED.schema(), "verbs": _list_of(known),
    }  # fmt: skip
    layouts = (
        _object({**top, key: parts, "verbs": _list_of(("brush", "style"))}, key)
        for key in LAYOUTS.values()
    )
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "hdgram spec file",
        "required": ["hdgram"],
        "$ref": "#/$defs/spec",
        "$defs": {
            "spec": {"anyOf": [{"$ref": "#/$defs/chain"}, *layouts]},
            "chain": _object({**top, **chain}, "data"),
            "inner": _object({"$spec": {"$ref": "#/$defs/chain"}}, "$spec"),
            "data": {
                "anyOf": [
                    _object(
                        {"dataset": {"enum": sorted(MAKERS)}, "options": {"type": "object"}},
                        "dataset",
                    ),
                    _object(
                        {
                            "path": {"type": "string"},
                            "sha256": {"type": "string"},
                            "options": _object(_options(ReadOptions)),
                        },
                        "path",
                    ),
                    {
                        "type": "object",
                        "properties": {"table": {"type": "array"}},
                        "required": ["table"],
                    },
                    _object({"same_as": {"type": "integer", "minimum": 0}}, "same_as"),
                ]
            },
            **{f"verb.{verb}": _verb(record) for verb, record in known.items()},
        },
    }


def _object(properties: dict[str, Any], *required: str) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }


def _list_of(names: Any) -> Schema:
    return {
        "type": "array",
        "items": {"anyOf": [{"$ref": f"#/$defs/verb.{name}"} for name in names]},
    }


def _verb(record: type[Record]) -> Schema:
    required = (name for name, declared in record.options.items() if declared.default is REQUIRED)
    return _object({"verb": {"const": record.verb}, **_options(record)}, "verb", *required)


def _options(record: type[Record]) -> dict[str, Schema]:
    return {name: _option(declared) for name, declared in record.every_option().items()}


def _option(declared: Option) -> Schema:
    one = declared.kind.schema()
    each = {"anyOf": [one, {"type": "null"}]} if declared.default is None else one
    either = (
        {"anyOf": [one, {"type": "array", "items": each, "minItems": 1}]}
        if declared.compares
        else one
    )
    return (
        either
        if declared.default in (REQUIRED, None, ())
        else {**either, "default": json.loads(json.dumps(declared.default))}
    )
