"""The rows that `align` learns from: groups on one clock, and on a cluster a sample of both."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.evidence import evidence
from hdgram.data.groups import Groups, Keys, Label
from hdgram.data.keys import Timeline, pairing_candidates
from hdgram.data.names import HIDDEN
from hdgram.data.table import Table
from hdgram.data.timed import Timed, in_time
from hdgram.engine import featurewise
from hdgram.engine.featurewise import observed
from hdgram.engine.groupwise import own_columns
from hdgram.errors import Caveat, HdgramError, listing, unknown
from hdgram.methods.align.gaps import without_gaps
from hdgram.methods.align.modes import Clock
from hdgram.methods.align.series import Series, unlinked
from hdgram.methods.arrays import Array, dense, sketched

_TICK = f"{HIDDEN}tick"
#: A map of p features is learned from this many times p ticks, where the groups have them.
_TICKS_PER_FEATURE = 20
#: Shorter trials are taken as one series.
_MIN_TRIAL = 8
_SKETCH = 256


@dataclass(frozen=True)
class Paired:
    """A table's groups as series on one clock, without rows that have no values."""

    table: Table
    by: Keys
    on: Keys
    timeline: Timeline
    rows: list[Array]
    series: list[Series]
    #: The number of ticks, before any sampling.
    length: int

    @classmethod
    def of(cls, table: Table, by: Keys, on: Keys) -> Paired:
        timeline = Timeline.of(table, by, on)
        timeline.require_sound("align")
        x = dense(table.matrix())
        seen = observed(x)
        rows = [path[seen[path]] for path in timeline.paths]
        parts = zip(rows, own_columns(table, timeline.groups), strict=True)
        series = [
            Series(x[own][:, cols].astype(float, copy=False), timeline.ticks.codes[own])
            for own, cols in parts
        ]
        return cls(table, by, on, timeline, rows, series, len(timeline.ticks))

    @property
    def shares_columns(self) -> bool:
        return self.table.members is None and self.table.space.shared

    @cached_property
    def clock(self) -> Clock:
        """With several keys in `on`, the last is the time within a trial that the others name."""
        *outer, last = (keys := self.timeline.ticks.keys).get_columns()
        trials = Groups.of(outer, len(keys)).codes
        if np.median(np.bincount(trials)) < _MIN_TRIAL:
            trials, last = (
                np.zeros(len(keys), int),
                last if not outer else pl.Series(range(len(keys))),
            )
        is_measured = last.dtype.is_numeric() or last.dtype.is_temporal()
        times = last.to_physical().cast(pl.Float64).to_numpy() if is_measured else None
        if times is None or not np.isfinite(times).all():
            times = Groups.of([last], len(keys)).codes.astype(float)
        return Clock(trials, times)

    def unmixed(self) -> list[Series] | None:
        """The groups before any step filled or bent their rows, or None if that is lost."""
        table = self.table
        if (features := evidence(table)) is None:
            return None
        if features is table.features:
            return self.series
        x = sketched(features.read(table.frame), _SKETCH)
        seen, ticks = observed(x), self.timeline.ticks.codes
        rows = (own[seen[own]] for own in self.rows)
        return without_gaps([Series(x[own].astype(float, copy=False), ticks[own]) for own in rows])

    def require_pairs(self, onto: int | None) -> None:
        groups, lengths = self.timeline.groups, np.bincount(self.timeline.groups.codes)
        if len(groups) < 2:
            raise HdgramError(
                f"align() needs two or more groups, and every row has {groups.name(0)}."
            )
        if not self.on:
            _require_one_length(lengths.tolist(), self.table, self.by)
        if lonely := unlinked(self.series, onto):
            raise HdgramError(
                f"align() cannot place {groups.name(lonely[0])}: fewer than two of its rows pair "
                f"with the others on {listing(self.on) or 'row order'}. Give the groups common "
                "times with resample(n, shared=True), or drop this one with filter()."
            )

    def group(self, label: Label) -> int:
        labels = self.timeline.groups.labels
        if label not in labels:
            raise unknown("group in align(to=…)", plain(label), [repr(plain(k)) for k in labels])
        return labels.index(label)


def fitted_pairs(
    table: Table, by: Keys, on: Keys, onto: Label | None, seed: int
) -> tuple[Paired, str]:
    """With a note, if they are a sample. That holds the first group, and the group `onto`."""
    most = featurewise.FITTED_ROWS
    if not featurewise.is_sampled(table):
        return Paired.of(table.in_memory(), by, on), ""
    parts = in_time(table, by, on, "align")
    sizes = {label: size for part in parts.map(_sizes).fetched() for label, size in part.items()}
    if not on:
        _require_one_length(list(sizes.values()), table, by)
    labels, longest = list(sizes), max(sizes.values())
    wanted = max(most // len(labels), _TICKS_PER_FEATURE * len(table.features.names))
    ticks = min(wanted, most // 2, longest)
    order = np.random.default_rng(seed).permutation(len(labels))
    chosen = [labels[0], *([onto] if onto in sizes else []), *(labels[i] for i in order)]
    chosen = list(dict.fromkeys(chosen))[: max(2, most // ticks)]
    frame = pl.concat(parts.map(partial(_sample, set(chosen), ticks / longest, seed)).fetched())
    rows = table.holding(frame).replaced(metadata=(*table.metadata, _TICK))
    paired = replace(Paired.of(rows, by, on or (_TICK,)), on=on, length=longest)
    note = Caveat(
        f"the alignment was fitted on a random {len(paired.timeline.ticks):,} times of "
        f"{len(paired.series):,} groups and applied to the rest"
    )
    return paired, note


def _sizes(part: Timed) -> dict[Label, int]:
    groups = part.timeline.groups
    return dict(zip(groups.labels, np.bincount(groups.codes).tolist(), strict=True))


def _sample(labels: set[Label], share: float, seed: int, part: Timed) -> pl.DataFrame:
    """A tick is chosen by its hash, so that every part chooses the same."""
    groups, ticks = part.timeline.groups, part.timeline.ticks
    is_group = np.array([label in labels for label in groups.labels])
    is_tick = ticks.keys.hash_rows(seed).to_numpy() / 2.0**64 <= share
    frame = part.table.frame.hstack([pl.Series(_TICK, ticks.codes)])
    return frame.filter(is_group[groups.codes] & is_tick[ticks.codes])


def _require_one_length(lengths: list[int], table: Table, by: Keys) -> None:
    if len(set(lengths)) > 1:
        names = pairing_candidates(table, by)
        column = f", which could be {listing(names)}" if names else ""
        raise HdgramError(
            f"align() pairs rows by their order, and the groups have {listing(lengths)} rows. "
            f"Name the column that pairs them with on={column}. If rows are not paired, as in "
            "batches of cells, use method='harmony'."
        )


def plain(label: Label) -> Any:
    return label[0] if len(label) == 1 else label
