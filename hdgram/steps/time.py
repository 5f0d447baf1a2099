"""`smooth`, `resample`, `shift` and `delay`: steps along each group's rows in time order."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl

from hdgram.data.keys import Keys, Timeline
from hdgram.data.names import DATASET, POSITION
from hdgram.data.table import Table
from hdgram.errors import HdgramError, counted, unknown
from hdgram.limits import require_memory
from hdgram.methods import smoothing
from hdgram.methods.arrays import Array, dense, spans
from hdgram.methods.workers import Workers
from hdgram.records import kinds
from hdgram.records.columns import KEYS
from hdgram.records.kinds import Choice, Either, Flag, Many, Scalar, Whole
from hdgram.records.record import option
from hdgram.steps.step import Context, Need, Outcome, Rerun, Step

_PART_CELLS = 200_000


def _in_parts(x: Array, timeline: Timeline) -> list[tuple[Array, slice]]:
    """Each group's rows in time order, with a few columns at a time so that they stay in cache."""
    return [
        (rows, columns)
        for rows in timeline.paths()
        for columns in spans(x.shape[1], max(8, _PART_CELLS // len(rows)))
    ]


class _TimeStep(Step):
    by: Keys | None = option(KEYS, default=None)
    on: Keys | None = option(KEYS, default=None)

    def need(self) -> Need:
        return Need.FEATURES

    def resolved(self, table: Table, context: Context) -> Self:
        by, on = context.habits.settle(table, self.by, self.on, self.verb)
        return self.replaced(by=by, on=on)

    def run(self, table: Table, seed: int) -> Outcome:
        table = table.in_memory()
        timeline = Timeline.of(table, self.by or (), self.on or ())
        timeline.require_sound(self.verb)
        result, note = self.along(table, dense(table.matrix()), timeline)
        return Outcome(result, Rerun(self, reversible=self.verb != "delay"), (note,))

    def along(self, table: Table, x: Array, timeline: Timeline) -> tuple[Table, str]:
        raise NotImplementedError


class Smooth(_TimeStep):
    verb = "smooth"
    window: int = option(Whole(1, 1_000_000), compares=True)
    kernel: str = option(Choice("boxcar", "gaussian"), default="boxcar", compares=True)

    def along(self, table: Table, x: Array, timeline: Timeline) -> tuple[Table, str]:
        smooth = np.empty_like(x)

        def fill(part: tuple[Array, slice]) -> None:
            smooth[part] = smoothing.moving_average(x[part], self.window, self.kernel)

        parts = _in_parts(x, timeline)
        with Workers(most=x.size // _PART_CELLS + 1) as workers:
            workers.map(fill, parts)
        return table.with_matrix(
            smooth, table.features.names
        ), f"smoothed over {counted(self.window, 'row')}"


class Shift(_TimeStep):
    verb = "shift"
    n: int | Mapping[Any, int] = option(
        Either(Whole(), kinds.Table(Scalar(), Whole())), compares=True
    )

    def along(self, table: Table, x: Array, timeline: Timeline) -> tuple[Table, str]:
        names = [", ".join(map(str, label)) for label in timeline.groups.labels]
        steps = (
            {str(k): n for k, n in self.n.items()}
            if isinstance(self.n, Mapping)
            else dict.fromkeys(names, self.n)
        )
        for name in steps.keys() - names:
            raise unknown("group in shift()", name, names)
        lags = np.array([max(-len(x), min(steps.get(name, 0), len(x))) for name in names])
        shifted = _taken(x, _earlier_rows(timeline, lags[timeline.groups.codes, None]))
        amount = (
            ", ".join(f"{n} ({name})" for name, n in steps.items())
            if isinstance(self.n, Mapping)
            else self.n
        )
        return table.with_matrix(
            shifted, table.features.names, gaps=None
        ), f"shifted in time by {amount}"


class Delay(_TimeStep):
    verb = "delay"
    lags: int | tuple[int, ...] = option(Either(Whole(1, 10_000), Many(Whole(1))))

    def takes_ragged(self) -> bool:
        return False

    def along(self, table: Table, x: Array, timeline: Timeline) -> tuple[Table, str]:
        lags = (
            0,
            *(range(1, self.lags + 1) if isinstance(self.lags, int) else sorted(set(self.lags))),
        )
        require_memory(
            x.nbytes * len(lags), f"{len(lags) - 1:,} lags of these features", "Use fewer lags"
        )
        if np.bincount(timeline.groups.codes).max() <= lags[-1]:
            raise HdgramError(
                f"delay() looks back {lags[-1]:,} rows, and no group is that long. "
                "Use smaller lags."
            )
        rows = _earlier_rows(timeline, np.array([lags]))
        rows[rows[:, -1] < 0] = -1  # a past that was not recorded is not to be imputed
        delayed = _taken(x, rows)
        names = [
            f"{name}_lag{lag}" if lag else name for lag in lags for name in table.features.names
        ]
        space = replace(table.space, titles=(), corners=())
        return table.with_matrix(
            delayed, names, gaps=None, space=space
        ), f"{counted(len(lags) - 1, 'lag')} added"


def _earlier_rows(timeline: Timeline, lags: Array) -> Array:
    """For each row and lag, the row that many steps earlier in its group, or −1."""
    order, codes = np.concatenate(timeline.paths()), timeline.groups.codes
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    wanted = places[:, None] - lags
    rows = order.take(wanted, mode="clip")
    return np.where(
        (wanted >= 0) & (wanted < len(order)) & (codes[rows] == codes[:, None]), rows, -1
    )


def _taken(x: Array, rows: Array) -> Array:
    """Each row's `rows` of `x` side by side, with gaps for −1."""
    taken = x.take(rows, axis=0)
    taken[rows < 0] = np.nan
    return taken.reshape(len(x), -1)


class Resample(_TimeStep):
    verb = "resample"
    n: int = option(Whole(2), compares=True)
    shared: bool = option(Flag(), default=False)

    def along(self, table: Table, x: Array, timeline: Timeline) -> tuple[Table, str]:
        paths, times = timeline.paths(), timeline.times()[timeline.ticks.codes]
        require_memory(
            len(paths) * self.n * 8 * (x.shape[1] + len(table.schema)),
            f"Resampling to {self.n:,} rows a group",
            "Use fewer",
        )
        first, last = np.array([times[rows[[0, -1]]] for rows in paths]).T
        if self.shared:
            first[:], last[:] = first.max(), last.min()
        if (short := first >= last).any():
            which = (
                "the groups have no span of time in common"
                if self.shared
                else f"{timeline.groups.name(int(short.argmax())) or 'the table'} has one row"
            )
            raise HdgramError(
                f"resample() needs a span of time, and {which}. Drop such groups with filter()."
            )
        grids = np.linspace(first, last, self.n, axis=1)
        parts = list(zip(paths, grids, strict=True))
        values = np.vstack(
            [smoothing.resampled(x[rows], times[rows], grid) for rows, grid in parts]
        )
        nearest = [
            rows[np.interp(grid, times[rows], np.arange(len(rows))).round().astype(int)]
            for rows, grid in parts
        ]
        frame = pl.DataFrame(
            [table.frame[name].gather(np.concatenate(nearest)) for name in table.metadata]
        )
        frame = pl.DataFrame({**frame.to_dict(), **self._clock(table, grids)})
        return table.with_new_rows(
            frame, values, table.features.names
        ), f"resampled to {self.n:,} times (PCHIP)"

    def _clock(self, table: Table, grids: Array) -> dict[str, pl.Series]:
        """The new values of `on`, and of `position`."""
        on, columns = self.on or (), {}
        if POSITION in on or (table.listed and DATASET in table.metadata):
            columns[POSITION] = pl.Series(np.tile(np.arange(self.n), len(grids)))
        if not on or on == (POSITION,):
            return columns
        dtype = table.column(on[0]).dtype
        if len(on) > 1 or not (dtype.is_numeric() or dtype.is_temporal()):
            raise HdgramError(
                "resample() needs one column of numbers or dates as on=. "
                "Make it with with_columns()."
            )
        times = pl.Series(grids.ravel())
        if dtype == pl.Date:
            times, dtype = times * 86_400_000, pl.Datetime("ms")
        return {
            **columns,
            on[0]: times.round().cast(pl.Int64).cast(dtype) if dtype.is_temporal() else times,
        }
