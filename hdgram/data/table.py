"""One table: a lazy Polars plan of rows and metadata, with features that follow it."""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, TypeVar

import numpy as np
import polars as pl

from hdgram.cached import cached_property
from hdgram.data.failures import polars_errors
from hdgram.data.features import (
    Features,
    InMemoryFeatures,
    Mapped,
    SelectedFeatures,
    frame_of,
    side_by_side,
    without_nan,
)
from hdgram.data.lookups import Lookups
from hdgram.data.names import HIDDEN, ROW, distinct_names
from hdgram.data.partitions import Partitioned
from hdgram.data.space import Space
from hdgram.errors import HdgramError, unknown
from hdgram.limits import KEEP_BYTES, memory_limit, require_memory
from hdgram.methods.arrays import Matrix, dense, is_sparse, stacked
from hdgram.methods.batches import by_rows

S = TypeVar("S")
Picker = Callable[[pl.DataFrame], pl.DataFrame]

_BATCH_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class Table:
    plan: pl.LazyFrame
    metadata: tuple[str, ...]
    features: Features
    #: Whether the plan reads from outside memory, so that it must be taken in batches.
    streamed: bool = False
    #: Whether it has been found too large to keep, which spares trying again.
    is_large: bool = False
    #: If these rows are a sample for drawing, the table that they are from.
    whole: "Table | None" = None
    #: Whether the source is text that is small enough to hold, which spares counting its rows.
    fits_memory: bool = False
    space: Space = field(default_factory=Space)
    #: Features that steps have replaced, oldest first, and by-products such as `imputed`.
    earlier: tuple[Features, ...] = ()
    #: Gaps in rows that have any value, or None until the features have been screened.
    gaps: int | None = None
    #: For datasets that differ in their columns, the features that each one has.
    members: Mapping[Any, tuple[str, ...]] | None = None
    #: Whether rows have the `dataset` and `position` that a list of datasets gives them.
    listed: bool = False
    #: How many rows the input had, or None once rows no longer stand for input rows.
    input_rows: Callable[[], int] | None = None
    #: What a row is, for a subtitle to count.
    noun: str = "row"
    #: What the row numbers count. Tables with the same origin have the same rows by number.
    origin: object = field(default_factory=object)
    #: If the runner has scaled the features for one step's sake, what they were.
    unscaled: Features | None = None
    #: Features as logs and row-wise scalings left them, latest last, with what was done.
    corrections: tuple[tuple[Features, str], ...] = ()
    #: The features before any step that made a row depend on others, by which alignment is tested.
    unmixed: Features | None = None
    #: The features before their gaps were filled, for as long as the columns are the same.
    unfilled: Features | None = None
    #: Metadata that a model added, which a later one may replace.
    modelled: frozenset[str] = frozenset()
    #: Columns of durations, which are counted in seconds.
    seconds: frozenset[str] = frozenset()
    lookups: Lookups = field(default_factory=Lookups)

    @property
    def history(self) -> tuple[Features, ...]:
        """Every version of the features that the user can name, oldest first."""
        return (*self.earlier, self.unscaled or self.features)

    def replaced(self, **changes: Any) -> "Table":
        table = replace(self, **changes)
        if "plan" not in changes:
            known = ("schema", "frame", "height", *(() if "features" in changes else ("_matrix",)))
            vars(table).update({name: vars(self)[name] for name in known if name in vars(self)})
        return table

    @cached_property
    def schema(self) -> pl.Schema:
        with polars_errors():
            return self.frame.schema if "frame" in vars(self) else self.plan.collect_schema()

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The whole plan in memory, hidden columns too."""
        with polars_errors():
            return self.plan.collect()

    @cached_property
    def height(self) -> int:
        if not self.streamed:
            return len(self.frame)
        with polars_errors():
            return int(self.plan.select(pl.len()).collect().to_series().sum())

    def batches(self, columns: Iterable[str]) -> Iterator[pl.DataFrame]:
        """The plan's rows with at least these columns. In memory, that is one batch."""
        if not self.streamed or not self.height:
            yield self.frame
            return
        wanted = list(dict.fromkeys([ROW, *columns]))
        with polars_errors():
            size = max(1024, _BATCH_CELLS // len(wanted))
            yield from self.plan.select(wanted).collect_batches(chunk_size=size)

    @property
    def is_partitioned(self) -> bool:
        return isinstance(self.plan, Partitioned)

    def map_reduce(self, summarise: Callable[[Matrix], S]) -> S:
        """The sum of a summary of each batch's features."""
        return self.map_reduce_with_columns(lambda _, x: summarise(x), ())

    def map_reduce_with_columns(
        self, summarise: Callable[[pl.DataFrame, Matrix], S], columns: Iterable[str]
    ) -> S:
        """The same, of each batch with at least these columns, and its features."""
        if not self.streamed:
            return summarise(self.frame, self._matrix)
        features = self.features
        return self.map_reduce_batches(
            lambda batch: summarise(batch, features.read(batch)), [*columns, *features.inputs]
        )

    def map_reduce_batches(
        self, summarise: Callable[[pl.DataFrame], S], columns: Iterable[str]
    ) -> S:
        """The sum of a summary of each batch. On a cluster, `summarise` goes to the workers."""
        if not self.is_partitioned:
            return reduce(operator.add, map(summarise, self.batches(columns)))
        parts: Any = self.plan.select(list(dict.fromkeys([ROW, *columns])))
        with polars_errors():
            return parts.map_reduce(summarise)

    def matrix(self) -> Matrix:
        """All the features, laid out by rows. The result may be shared: do not write to it."""
        return by_rows(self.values())

    def values(self) -> Matrix:
        """The same, in whichever layout they are."""
        if not self.streamed:
            return self._matrix
        self._require_room()
        return stacked(
            [x for x in self.map_reduce(lambda x: [x]) if x.shape[0]], len(self.features.names)
        )

    @cached_property
    def _matrix(self) -> Matrix:
        return self.features.read(self.frame)

    def kept(self) -> Iterator[Any]:
        """The arrays and frames that stay in memory for this table."""
        for part in filter(None, (self.features, self.unmixed, *self.history)):
            yield from part.kept()
        yield from (vars(self)[name] for name in ("frame", "_matrix") if name in vars(self))

    def in_memory(self) -> "Table":
        if not self.streamed:
            return self
        self._require_room()
        return self.holding(self.frame)

    def kept_if_small(self) -> "Table":
        """A lazy table is read once if it is small, instead of once per pass."""
        return (
            self._if_small if self.streamed and not (self.is_large or self.is_partitioned) else self
        )

    @cached_property
    def _if_small(self) -> "Table":
        # Text is slow to parse, so more of it is kept, unless a pass could skip most columns.
        is_costly = self.fits_memory and 2 * len(self.features.names) > len(self.schema)
        room = int(memory_limit() / 4) if is_costly else KEEP_BYTES
        most = room // (8 * len(self.schema))
        with polars_errors():
            head = self.plan.head(most + 1).collect()
        return self.holding(head) if len(head) <= most else self.replaced(is_large=True)

    def holding(self, frame: pl.DataFrame) -> "Table":
        """This table with these rows of its plan, in memory."""
        table = self.replaced(plan=frame.lazy(), streamed=False)
        vars(table)["frame"] = frame
        return table

    def detached(self) -> "Table":
        """Without its rows or any link to them, to go to a worker that brings its own."""
        return replace(self, plan=pl.LazyFrame(), input_rows=None, origin=None, whole=None)

    def hidden_names(self, count: int) -> tuple[str, ...]:
        """Names that no column of the plan has."""
        names = (f"{HIDDEN}{number}" for number in itertools.count())
        return tuple(itertools.islice((name for name in names if name not in self.schema), count))

    def with_plan(self, plan: pl.LazyFrame, **changes: Any) -> "Table":
        """This table under a longer plan. In memory it runs now, so that errors name their step."""
        table = self.replaced(plan=plan, **changes)
        if self.streamed:
            vars(table)["schema"] = plan.collect_schema()
        else:
            vars(table)["frame"] = plan.collect()
        return table

    def as_long_as(self, other: "Table") -> "Table":
        """This table, which has the rows of the other, and so need not count them again."""
        if "height" in vars(other):
            vars(self)["height"] = other.height
        return self

    def with_matrix(self, x: Matrix, names: Sequence[str], **changes: Any) -> "Table":
        """This table, which is in memory, with new features: one row of `x` for each of its own."""
        (slot,) = self.hidden_names(1)
        features = InMemoryFeatures(self._feature_names(names), x, slot)
        return self.holding(self.frame.with_row_index(slot))._with_features(features, **changes)

    def mapped(
        self, function: Callable[[Matrix], Matrix], names: Sequence[str], **changes: Any
    ) -> "Table":
        """This table with a row-wise function applied to its features: now, or as it streams."""
        if not self.streamed and self.height:
            return self.with_matrix(function(self._matrix), names, **changes)
        sparse = self.features.sparse and is_sparse(function(_sparse_row(len(self.features.names))))
        features = Mapped(self._feature_names(names), self.features, function, (), sparse)
        return self._with_features(features, **changes)

    def derived(
        self, columns: Sequence[pl.Expr], function: Callable[[pl.DataFrame, Matrix], Matrix],
        names: Sequence[str], *, sparse: bool = False, **changes: Any,
    ) -> "Table":  # fmt: skip
        """As `mapped`, for a function that takes some columns, and then the features."""
        sources = self.hidden_names(len(columns))
        table = self.with_plan(self.plan.with_columns(**dict(zip(sources, columns, strict=True))))
        features = Mapped(self._feature_names(names), self.features, function, sources, sparse)
        if not self.streamed:
            return self.with_matrix(features.read(table.frame), names, **changes)
        return table._with_features(features, **changes).as_long_as(self)

    def with_new_rows(
        self, metadata: pl.DataFrame, x: Matrix, names: Sequence[str], **changes: Any
    ) -> "Table":
        """A table in the same space whose rows are no longer the input's."""
        frame = pl.DataFrame(
            [pl.int_range(x.shape[0], dtype=pl.UInt32, eager=True).alias(ROW), *metadata]
        )
        features = InMemoryFeatures(tuple(distinct_names(names, metadata.columns)), x, ROW)
        kept = {
            "space": self.space,
            "members": self.members,
            "listed": self.listed,
            "noun": self.noun,
            "seconds": self.seconds,
        }
        table = Table(frame.lazy(), tuple(metadata.columns), features, **{**kept, **changes})
        return table.holding(frame)

    def expression(self, name: str) -> pl.Expr:
        """A column of labels or keys, as it first was, with null for NaN."""
        holder = self.holder(name, original=True)
        values = holder.expression(name) if holder else pl.col(name)
        return values.fill_nan(None) if not holder and self.schema[name].is_float() else values

    def with_metadata(self, *columns: pl.Series | pl.Expr) -> "Table":
        """This table with columns added or replaced. One that streams takes only expressions."""
        names = [c.name if isinstance(c, pl.Series) else c.meta.output_name() for c in columns]
        metadata = tuple(dict.fromkeys([*self.metadata, *names]))
        changes = {"metadata": metadata, "modelled": self.modelled.union(names)}
        if self.streamed:
            return self.with_plan(self.plan.with_columns(columns), **changes).as_long_as(self)
        return self.holding(self.frame.with_columns(columns)).replaced(**changes)

    def with_computed(
        self, name: str, features: Features, compute: Callable[[Matrix], pl.Series]
    ) -> "Table":
        """This table with a column that is a row-wise function of some features."""
        if not self.streamed:
            x = self._matrix if features is self.features else features.read(self.frame)
            return self.with_metadata(compute(x).alias(name))
        column = pl.struct(features.inputs).map_batches(
            lambda rows: compute(features.read(rows.struct.unnest())),
            compute(np.empty((0, len(features.names)))).dtype,
            is_elementwise=True,
        )
        return self.with_metadata(column.alias(name))

    def holder(self, name: str, *, original: bool = False) -> Features | None:
        """The features that have this column, or None if it is metadata.

        With `original`, a column that steps have rescaled is found as it first was, or as it was
        last corrected.
        """
        return None if name in self.metadata else self._holder(name, original=original)

    def _holder(self, name: str, *, original: bool) -> Features:
        corrected = (features for features, _ in reversed(self.corrections))
        first = (*corrected, *filter(None, [self.lookups.raw]), self.history[0]) if original else ()
        candidates = (*first, self.features, *reversed(self.earlier), *self.lookups.blocks())
        for features in candidates:
            if name in features.places:
                return features
        known = [*self.metadata, *(name for features in candidates for name in features.names)]
        raise unknown("column", name, list(dict.fromkeys(known)))

    def title(self, name: str, *, original: bool = False) -> str:
        """A column's name, with its unit if that is known and with any correction that it shows."""
        holder = self.holder(name, original=original)
        done = [what for features, what in self.corrections if name in features.places]
        if done and original:
            return f"{name} ({', then '.join(done)})"
        if holder is not None and holder is self.lookups.raw:
            return f"{name} (raw)"
        is_as_given = holder in (None, self.history[0]) or not (done or self.space.scaled)
        return f"{name} (s)" if name in self.seconds and is_as_given else name

    def viewing(self, names: Sequence[str]) -> "Table":
        """This table with these for its features, each as it last was."""
        holders = {self._holder(name, original=False) for name in names}
        parts = tuple(
            part
            for part in (*self.lookups.blocks(), *self.earlier, self.features)
            if part in holders
        )
        return self._with_features(SelectedFeatures(tuple(names), parts))

    def narrowed(self, names: Sequence[str], **changes: Any) -> "Table":
        """This table with only these of its features."""
        return self._with_features(SelectedFeatures(tuple(names), (self.features,)), **changes)

    def has(self, name: str) -> bool:
        everywhere = (self.features, *self.earlier, *self.lookups.blocks())
        return name in self.metadata or any(name in features.places for features in everywhere)

    def select(self, names: Sequence[str], *, original: bool = False) -> pl.DataFrame:
        """The named metadata and features."""
        pick, needed = self.picker(names, original=original)
        parts = self.map_reduce_batches(lambda batch: [pick(batch)], needed)
        return parts[0] if len(parts) == 1 else pl.concat(parts)

    def picker(self, names: Sequence[str], *, original: bool = False) -> tuple[Picker, list[str]]:
        """A function that takes the named columns from a batch, and the columns it needs."""
        asked: dict[Features | None, list[str]] = {}
        names, plain = list(dict.fromkeys(names)), {ROW, *self.metadata}
        current = () if original else self.features.places
        if usual := [name for name in names if name in current and name not in plain]:
            asked[self.features] = usual
        for name in (name for name in names if name not in current or name in plain):
            holder = None if name in plain else self._holder(name, original=original)
            asked.setdefault(holder, []).append(name)
        asked = dict(reversed(asked.items()))  # as collect() orders them, which spares a shuffle
        needed = [
            name for part, own in asked.items() for name in (part.inputs_for(own) if part else own)
        ]

        def pick(batch: pl.DataFrame) -> pl.DataFrame:
            parts = [
                part.columns(batch, own) if part else without_nan(batch[own])
                for part, own in asked.items()
            ]
            return side_by_side(parts, names)

        return pick, needed

    def distinct(self, name: str) -> pl.Series:
        """A label's values, perhaps with repeats, without bringing in every row."""
        with polars_errors():
            return (
                self.plan.select(self.expression(name).unique().alias(name)).collect().to_series()
            )

    def column(self, column: str | pl.Series, *, original: bool = False) -> pl.Series:
        """A column by name, or the rows that remain of a vector with one value per input row."""
        if isinstance(column, str):
            values = self.select([column], original=original).to_series()
        elif self.input_rows is None:
            raise HdgramError(
                "A vector has one value per input row, and a step in this chain makes new rows. "
                "Put the values in the table, and name their column."
            )
        elif len(column) != self.input_rows():
            raise HdgramError(
                f"The vector has {len(column):,} values, and the data has {self.input_rows():,} "
                "rows. Give one value per input row."
            )
        else:
            values = column.gather(self.select([ROW]).to_series())
        return values.fill_nan(None) if values.dtype.is_float() else values

    def collect(self) -> pl.DataFrame:
        self._require_room()
        if "_matrix" in vars(self) and self.features.is_matrix:  # its rows are taken already
            values = frame_of(dense(self._matrix), self.features.names)
            parts = (
                [without_nan(self.frame[list(self.metadata)]), values]
                if self.metadata
                else [values]
            )
            return pl.concat(parts, how="horizontal")
        return self.select([*self.metadata, *self.features.names])

    def lowered(self) -> pl.LazyFrame:
        """Metadata and features as one lazy plan, with one expression however many features."""
        features, metadata = self.features, [self.expression(n).alias(n) for n in self.metadata]
        if not features.names:
            return self.plan.select(metadata)
        sample = self.plan.head(1).collect()
        schema = features.columns(sample, features.names).schema

        def read(rows: pl.Series) -> pl.Series:
            return features.columns(rows.struct.unnest(), features.names).cast(schema).to_struct()

        packed = pl.struct(features.inputs).map_batches(
            read, pl.Struct(schema), is_elementwise=True
        )
        plan: Any = self.plan.select(*metadata, packed.alias(HIDDEN)).unnest(HIDDEN)
        return plan

    def _feature_names(self, names: Sequence[str]) -> tuple[str, ...]:
        is_known = names is self.features.names
        return tuple(names if is_known else distinct_names(names, self.metadata))

    def _with_features(self, features: Features, **changes: Any) -> "Table":
        return self.replaced(
            **{"earlier": self.history, "unscaled": None, **changes}, features=features
        )

    def _require_room(self) -> None:
        if self.streamed and not self.fits_memory:
            require_memory(
                self.height * len(self.features.names) * 8,
                f"Holding {self.height:,} × {len(self.features.names):,} values",
                "Add sample() or reduce('pca') before this, write the result with sink()",
            )


def _sparse_row(width: int) -> Matrix:
    from scipy.sparse import eye_array

    return eye_array(1, width, format="csr")
