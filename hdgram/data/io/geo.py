"""GEO's SOFT files: entities that begin with `^`, each with `!` attributes and perhaps a table."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from hdgram.data.inputs import Input, from_frame
from hdgram.data.io.containers import chosen
from hdgram.data.io.delimited import read_text
from hdgram.data.io.file import File, require_room
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.sheet.conventions import Annotation, characteristics
from hdgram.data.io.sheet.table import described
from hdgram.data.io.text import decode
from hdgram.data.names import distinct_names
from hdgram.errors import HdgramError


class _Entity(NamedTuple):
    kind: str
    name: str
    attributes: list[tuple[str, str]]
    table: str

    def get(self, key: str) -> str:
        return next((value for own, value in self.attributes if own.lower() == key), "")


def read_soft(file: File, options: ReadOptions) -> Input:
    """A dataset's table, or a column for each sample of a series, as in its series matrix."""
    require_room(3 * len(data := file.read()))
    entities = list(_entities(decode(data, options.encoding)))
    tables = [entity for entity in entities if entity.table]
    samples = [entity for entity in tables if entity.kind == "SAMPLE"]
    if len(samples) > 1:
        platforms = dict.fromkeys(sample.get("sample_platform_id") for sample in samples)
        platform = chosen(platforms, platforms, options.variable)
        return _series([s for s in samples if s.get("sample_platform_id") == platform], options)
    names = {entity.name: entity for entity in tables}
    measured = [sample.name for sample in samples] or names
    table = _table(names[chosen(names, measured, options.variable)], options)
    columns = table.frame.collect_schema().names()
    subsets = [
        Annotation(
            s.get("subset_type"), [s.get("subset_description") * (c in own) for c in columns]
        )
        for s in entities
        if s.kind == "SUBSET" and (own := set(re.split(r"\s*,\s*", s.get("subset_sample_id"))))
    ]
    return replace(table, feature_info=described(columns, range(len(columns)), subsets, options))


def _entities(text: str) -> Iterator[_Entity]:
    for part in f"\n{text}".split("\n^")[1:]:
        about, *rest = re.split(r"\n!\w+_table_begin.*\n", part, maxsplit=1, flags=re.IGNORECASE)
        kind, _, name = about.partition("\n")[0].partition("=")
        table, marker, _ = rest[0].partition("\n!") if rest else ("", "!", "")
        if not marker:
            raise HdgramError(f"the table of {name.strip()} has no end. The file is cut short.")
        attributes = re.findall(r"(?m)^!(\S+?) *= *(.*?)\s*$", about)
        yield _Entity(
            kind.strip().upper(), name.strip(), attributes, table if "\n" in table else ""
        )


def _table(entity: _Entity, options: ReadOptions) -> Input:
    data = f"{entity.table}\n".encode()
    settings = options.replaced(separator="\t", header=(0,), transpose=False)
    try:
        return read_text(data, settings).table
    except HdgramError as error:
        raise HdgramError(f"in the table of {entity.name}, {error}") from error


def _series(samples: list[_Entity], options: ReadOptions) -> Input:
    names = distinct_names((sample.name for sample in samples), ["ID_REF"])
    frames = []
    for name, sample in zip(names, samples, strict=True):
        frame = _table(sample, options).as_frame()
        if not {"ID_REF", "VALUE"} <= set(frame.columns) or frame["ID_REF"].is_duplicated().any():
            raise HdgramError(f"the table of {name} lacks one VALUE for each ID_REF.")
        frames.append(frame.select(pl.col("ID_REF").cast(pl.String), pl.col("VALUE").alias(name)))
    ids = pl.concat(frame["ID_REF"] for frame in frames).unique(maintain_order=True).to_frame()
    values = (ids.join(frame, "ID_REF", "left", maintain_order="left")[:, 1] for frame in frames)
    keys = dict.fromkeys(key for sample in samples for key, _ in sample.attributes)
    about = [
        Annotation(key, cells)
        for key in keys
        if "characteristics" not in key
        and len(set(cells := [s.get(key.lower()) for s in samples])) > 1
    ]
    traits = [[v for key, v in sample.attributes if "characteristics" in key] for sample in samples]
    info = described(names, range(len(names)), [*about, *characteristics(traits)], options)
    return replace(from_frame(ids.hstack(list(values))), feature_info=info)
