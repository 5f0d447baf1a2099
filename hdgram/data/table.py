"""One table: rows of metadata on some backend, with features that follow them."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.backends.base import Backend
from hdgram.data.backends.local import Memory
from hdgram.data.features import (
    Deferred,
    Features,
    InMemoryFeatures,
    Mapped,
    SelectedFeatures,
    side_by_side,
    without_nan,
)
from hdgram.data.groups import Groups, Keys
from hdgram.data.lookups import Lookups
from hdgram.data.names import HIDDEN, ROW, distinct_names
from hdgram.data.space import Space
from hdgram.errors import HdgramError, unknown
from hdgram.frozen import Frozen
from hdgram.limits import KEEP_BYTES
from hdgram.methods.arrays import Array, Matrix, is_sparse, stacked
from hdgram.methods.bases import Scaler
from hdgram.methods.batches import by_rows

Picker = Callable[[pl.DataFrame], pl.DataFrame]


@dataclass(frozen=True, eq=False)
class Table(Frozen):
    rows: Backend
    metadata: tuple[str, ...]
    features: Features
    #: If these rows are a sample for drawing, the table that they are from.
    whole: Table | None = None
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
    #: What a row is, for a caption to count. Empty if the step that made them has counted.
    noun: str = "row"
    #: Whether each row is a feature of another table, and is named in `dimension`.
    of_features: bool = False
    #: What the row numbers count. Tables with the same origin have the same rows by number.
    origin: object = field(default_factory=object)
    #: If the runner has scaled the features for one step's sake, what they were.
    unscaled: Features | None = None
    #: Features as logs and row-wise scalings left them, latest last, each with its scaler.
    corrections: tuple[tuple[Features, Scaler], ...] = ()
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

    @property
    def schema(self) -> pl.Schema:
        return self.rows.schema

    @property
    def frame(self) -> pl.DataFrame:
        """All rows in memory, hidden columns too."""
        return self.rows.collect()

    @property
    def height(self) -> int:
        return self.rows.height

    def map_reduce[S](self, summarise: Callable[[Matrix], S]) -> S:
        """The sum of a summary of each batch's features."""
        return self.map_reduce_with_columns(lambda _, x: summarise(x), ())

    def map_reduce_with_columns[S](
        self, summarise: Callable[[pl.DataFrame, Matrix], S], columns: Iterable[str]
    ) -> S:
        """The same, of each batch with at least these columns, and its features."""
        features = self.features
        return self.map_reduce_batches(
            lambda batch: summarise(batch, features.read(batch)), [*columns, *features.inputs]
        )

    def map_reduce_batches[S](
        self, summarise: Callable[[pl.DataFrame], S], columns: Iterable[str]
    ) -> S:
        """The sum of a summary of each batch. On a cluster, `summarise` goes to the workers."""
        return self.rows.select([ROW, *columns]).map_reduce(summarise)

    def matrix(self) -> Matrix:
        """All the features, laid out by rows. The result may be shared: do not write to it."""
        return by_rows(self.values())

    def values(self) -> Matrix:
        """The same, in whichever layout they are."""
        if self.rows.in_memory:
            return self.features.read(self.frame)
        self._require_room_to_load()
        blocks = [x for x in self.map_reduce(lambda x: [x]) if x.shape[0]]
        return stacked(blocks, len(self.features.names))

    def groups(self, by: Keys) -> Groups:
        return Groups.of([self.column(name, original=True) for name in by], self.height)

    def held_arrays(self) -> Iterator[Any]:
        """The arrays and frames that stay in memory for this table."""
        for part in filter(None, (self.features, self.unmixed, *self.history)):
            yield from part.held_arrays()
        yield from [self.frame] if self.rows.in_memory else ()

    def in_memory(self) -> Table:
        self._require_room_to_load()
        return self if self.rows.in_memory else self.holding(self.frame)

    def for_many_passes(self) -> Table:
        """In memory, unless a cluster holds the rows."""
        return self if self.rows.is_remote else self.in_memory()

    def require_room(self, width: int, job: str, instead: str) -> None:
        """For so many more columns. Rows that come in batches need none."""
        if self.rows.in_memory:
            self.rows.require_room(8 * width, job, instead)

    def kept_if_small(self) -> Table:
        """A lazy table is read once if it is small, instead of once per pass."""
        is_costly = 2 * len(self.features.names) > len(self.schema)
        return self.replaced(rows=self.rows.kept_if_small(is_costly=is_costly))

    def head(self, count: int) -> Table:
        """In memory: all the rows if they are there already, and else the first."""
        return self if self.rows.in_memory else self.holding(self.rows.head(count))

    def sample(self, count: int, seed: int) -> Table:
        """So many rows at random, in their order. Few enough are brought into memory."""
        chosen = np.random.default_rng(seed).choice(self.height, count, replace=False)
        (place,) = self.hidden_names(1)
        is_wanted = pl.col(place).is_in(pl.Series(chosen).cast(pl.get_index_type()).implode())
        rows = self.rows.numbered(place).then(lambda plan: plan.filter(is_wanted).drop(place))
        rows.known_height = count
        table = self.replaced(rows=rows, gaps=None)  # fewer rows can leave a column empty
        return table.in_memory() if count * len(self.schema) * 8 < KEEP_BYTES else table

    def holding(self, frame: pl.DataFrame) -> Table:
        """This table with these of its rows, in memory."""
        return self.replaced(rows=Memory(frame))

    def detached(self) -> Table:
        """Without its rows or any link to them, to go to a worker that brings its own."""
        return self.holding(pl.DataFrame()).replaced(input_rows=None, origin=None, whole=None)

    def hidden_names(self, count: int) -> tuple[str, ...]:
        """Names that no column of the plan has."""
        names = (f"{HIDDEN}{number}" for number in itertools.count())
        return tuple(itertools.islice((name for name in names if name not in self.schema), count))

    def with_matrix(self, x: Matrix, names: Sequence[str], **changes: Any) -> Table:
        """This table, which is in memory, with new features: one row of `x` for each of its own."""
        (slot,) = self.hidden_names(1)
        features = InMemoryFeatures(self._feature_names(names), x, slot)
        return self.holding(self.frame.with_row_index(slot))._with_features(features, **changes)

    def mapped(
        self, function: Callable[[Matrix], Matrix], names: Sequence[str], **changes: Any
    ) -> Table:
        """This table with a row-wise function applied to its features: now, or as it streams."""
        if self.rows.in_memory and self.height:
            return self.with_matrix(function(self.values()), names, **changes)
        sparse = self.features.sparse and is_sparse(function(_sparse_row(len(self.features.names))))
        features = Mapped(self._feature_names(names), self.features, function, (), sparse)
        return self._with_features(features, **changes)

    def derived(
        self, columns: Sequence[pl.Expr], function: Callable[[pl.DataFrame, Matrix], Matrix],
        names: Sequence[str], *, sparse: bool = False, **changes: Any,
    ) -> Table:  # fmt: skip
        """As `mapped`, for a function that takes some columns, and then the features."""
        sources = self.hidden_names(len(columns))
        rows = self.rows.with_columns(**dict(zip(sources, columns, strict=True)))
        features = Mapped(self._feature_names(names), self.features, function, sources, sparse)
        if rows.in_memory:
            return self.with_matrix(features.read(rows.collect()), names, **changes)
        return self._with_features(features, rows=rows, **changes)

    def deferred(self, name: str, compute: Callable[[], Array]) -> Features:
        """A by-product that takes all the rows to work out, and so waits until it is wanted."""
        if self.rows.in_memory:
            return Deferred((name,), compute, self.features.inputs[0])
        return Mapped((name,), self.features, partial(_too_large, name))

    def with_new_rows(
        self, metadata: pl.DataFrame, x: Matrix, names: Sequence[str], **changes: Any
    ) -> Table:
        """A table in the same space whose rows are no longer the input's."""
        frame = pl.DataFrame(
            [pl.int_range(x.shape[0], dtype=pl.UInt32, eager=True).alias(ROW), *metadata]
        )
        features = InMemoryFeatures(tuple(distinct_names(names, metadata.columns)), x, ROW)
        inherited = ("space", "members", "listed", "noun", "seconds")
        kept = {name: getattr(self, name) for name in inherited} | changes
        return Table(Memory(frame), tuple(metadata.columns), features, **kept)

    def expression(self, name: str) -> pl.Expr:
        """A column of labels or keys, as it first was, with null for NaN."""
        holder = self.holder(name, original=True)
        values = holder.expression(name) if holder else pl.col(name)
        return values.fill_nan(None) if not holder and self.schema[name].is_float() else values

    def with_metadata(self, *columns: pl.Series | pl.Expr) -> Table:
        """This table with columns added or replaced. One that streams takes only expressions."""
        names = [c.name if isinstance(c, pl.Series) else c.meta.output_name() for c in columns]
        metadata = tuple(dict.fromkeys([*self.metadata, *names]))
        rows = self.rows.with_columns(*columns)
        return self.replaced(rows=rows, metadata=metadata, modelled=self.modelled.union(names))

    def require_free(self, into: str, verb: str) -> None:
        is_feature = into in self.history[0].places or into in self.features.places
        if is_feature or (into in self.metadata and into not in self.modelled):
            raise HdgramError(
                f"{verb} would overwrite the column {into!r}. Choose another name with into=."
            )

    def with_column(self, name: str, function: Callable[..., Any], *columns: str) -> Table:
        """This table with a new column: a row-wise function of the features, and of `columns`."""
        self.require_free(name, "A step")
        (pick, needed), features = self.picker(columns, original=True), self.features

        def compute(batch: pl.DataFrame) -> pl.Series:
            return pl.Series(function(features.read(batch), *(pick(batch) if columns else ())))

        inputs = list(dict.fromkeys([*needed, *features.inputs]))
        return self._with_batchwise(name, compute, inputs, lambda: compute(self.rows.head(1)))

    def with_computed(
        self, name: str, features: Features, compute: Callable[[Matrix], pl.Series]
    ) -> Table:
        """This table with a column that is a row-wise function of some features."""
        return self._with_batchwise(
            name,
            lambda batch: compute(features.read(batch)),
            features.inputs,
            lambda: compute(np.empty((0, len(features.names)))),
        )

    def _with_batchwise(
        self,
        name: str,
        compute: Callable[[pl.DataFrame], pl.Series],
        inputs: Sequence[str],
        example: Callable[[], pl.Series],
    ) -> Table:
        """A lazy table must know the column's type beforehand, and takes it from the `example`."""
        if self.rows.in_memory:
            return self.with_metadata(compute(self.frame).alias(name))
        column = pl.struct(inputs).map_batches(
            lambda rows: compute(rows.struct.unnest()), example().dtype, is_elementwise=True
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
        if self.space.titles and holder is self.features:
            return self.space.titles[self.features.places[name]]
        done = [scaler.label for features, scaler in self.corrections if name in features.places]
        if done and original:
            return f"{name} ({', then '.join(done)})"
        if holder is not None and holder is self.lookups.raw:
            return f"{name} (raw)"
        is_as_given = holder in (None, self.history[0]) or not (done or self.space.scaled)
        return f"{name} (s)" if name in self.seconds and is_as_given else name

    def viewing(self, names: Sequence[str]) -> Table:
        """This table with these for its features, each as it last was."""
        holders = {self._holder(name, original=False) for name in names}
        parts = tuple(
            part
            for part in (*self.lookups.blocks(), *self.earlier, self.features)
            if part in holders
        )
        return self._with_features(SelectedFeatures(tuple(names), parts))

    def narrowed(self, names: Sequence[str], **changes: Any) -> Table:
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
        names = list(dict.fromkeys(names))
        for name in names:
            holder = None if name == ROW else self.holder(name, original=original)
            asked.setdefault(holder, []).append(name)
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
        values = self.expression(name).unique().alias(name)
        return self.rows.query(lambda plan: plan.select(values)).to_series()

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
        self._require_room_to_load()
        return self.select([*self.metadata, *self.features.names])

    def as_scan(self) -> pl.LazyFrame:
        """What `collect` gives, a batch at a time."""
        if self.rows.in_memory:
            return self.collect().lazy()
        pick, needed = self.picker([*self.metadata, *self.features.names])
        rows = self.rows.select([ROW, *needed])
        return rows.as_scan(pick, pick(rows.head(1)).schema)

    def _feature_names(self, names: Sequence[str]) -> tuple[str, ...]:
        is_known = names is self.features.names
        return tuple(names if is_known else distinct_names(names, self.metadata))

    def _with_features(self, features: Features, **changes: Any) -> Table:
        return self.replaced(
            **{"earlier": self.history, "unscaled": None, **changes}, features=features
        )

    def _require_room_to_load(self) -> None:
        if not self.rows.in_memory:
            width = len(self.features.names)
            instead = "Add sample() or reduce('pca') before this, write the result with sink()"
            self.rows.require_room(8 * width, f"Holding {width:,} features", instead)


def _too_large(name: str, x: Array) -> Array:
    raise HdgramError(
        f"{name} compares each row with all the others, and this table is too large to hold. "
        "Add sample() before the step that makes it."
    )


def _sparse_row(width: int) -> Matrix:
    from scipy.sparse import eye_array

    return eye_array(1, width, format="csr")
