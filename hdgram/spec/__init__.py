"""The fluent surface. A verb builds one frozen record, and holds no logic."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from hdgram.data.roles import chosen_columns
from hdgram.data.source import SEED, Source
from hdgram.engine.chain import Chain
from hdgram.errors import HdgramError, did_you_mean
from hdgram.records import registry
from hdgram.spec.charts import Chart
from hdgram.spec.charts import Layout as Layout
from hdgram.spec.dimensions import DimensionVerbs
from hdgram.spec.drawing import DrawingVerbs
from hdgram.spec.marks import MarkVerbs
from hdgram.spec.models import ModelVerbs
from hdgram.spec.steps import StepVerbs
from hdgram.spec.tables import TableOutputs
from hdgram.spec.time import TimeVerbs
from hdgram.spec.views import ViewVerbs


class Spec(
    DimensionVerbs,
    StepVerbs,
    ModelVerbs,
    TimeVerbs,
    DrawingVerbs,
    MarkVerbs,
    ViewVerbs,
    TableOutputs,
    Chart,
):
    """An immutable recipe for a table and its chart. Each verb returns a new one."""

    _plan: Chain

    if not TYPE_CHECKING:  # or a type checker would accept any misspelt verb

        def __getattr__(self, name: str) -> Any:
            """A verb that a user has registered. It takes its options in their order."""
            if (record := registry.added().get(name)) is None:
                hint = did_you_mean(name, [*registry.reserved, *registry.added()])
                raise AttributeError(f"A spec has no verb {name!r}.{hint}")

            def verb(*values: Any, **options: Any) -> Spec:
                placed = dict(zip(record.options, values, strict=False))
                if len(placed) < len(values) or placed.keys() & options.keys():
                    raise HdgramError(f"{name}() takes one value each for {[*record.options]}.")
                return self._then(name, {"options": placed | options})

            verb.__doc__ = record.__doc__
            return verb

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *registry.added()]


def hd(
    data: Any,
    features: Any = None,
    *,
    exclude: Any = None,
    feature_info: Any = None,
    seed: int = 0,
    **read_options: Any,
) -> Spec:
    """Begin a spec from a data frame, an array, a dict, a list of these, or a file's path.

    `features` and `exclude` take column names, a Polars selector or a `dimensions()` spec.
    Without `features`, a table of distances, a matrix, an array column or a family such as `roi1`,
    `roi2`, ... serves; or else the numeric columns, less keys and labels. `explain()` gives the
    reasons. `feature_info` is a table about the features, keyed by `dimension`. `seed` drives every
    random step. A path also takes the options of `read`, and any data `missing`. Of an AnnData,
    `layer` chooses the matrix, and `features` may name an `obsm` array.

    >>> chart = hd(datasets.iris()).color("species")
    """
    source = Source(data, features, exclude, feature_info, read_options)
    return Spec(Chain(source, SEED.check(seed, "hd(seed=…)")))


def load(path: str | os.PathLike[str], data: Any = None) -> Any:
    """The spec, or composition, that `save` wrote to a `.hd.json` file. `data` replaces its data.

    >>> path = hd(datasets.iris()).normalize().color("species").save("irises.hd.json")
    >>> chart = hdgram.load(path, data=datasets.iris().head(100))
    """
    from hdgram.serialize.read import read_spec_file

    plan = read_spec_file(Path(path).expanduser(), data)
    return Spec(plan) if isinstance(plan, Chain) else Layout(plan)


def read(path: Any, *, exclude: Any = None, **options: Any) -> pl.DataFrame:
    """Read a table from text, a workbook, or a file of any format in [the manual](data.md#files).

    Each option overrides a guess: `separator`, `decimal`, `header` (False, or the number of lines
    above it), `missing` (further spellings of a gap), `encoding`, `date_format`, `sheet`,
    `variable`, `layer`, and `transpose` (for tables with one feature per row). `exclude` names
    columns of the file to leave out.

    >>> datasets.iris().write_csv("iris.csv", separator=";", decimal_comma=True)
    >>> hdgram.read("iris.csv").shape
    (150, 5)
    """
    source = Source(Path(path), exclude=exclude, options=options)

    def table() -> pl.DataFrame:
        profile = source.profile()
        excluded = chosen_columns(profile, source.exclude, "exclude")
        frame = profile.data.as_frame()
        return frame.drop(excluded, strict=False) if excluded else frame

    return source.attempt(table)
