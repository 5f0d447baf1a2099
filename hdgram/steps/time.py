"""`smooth`, `resample`, `shift` and `delay`: steps along each group's rows in time order."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from hdgram.data.keys import Keys, Timeline
from hdgram.data.names import DATASET, POSITION
from hdgram.data.parts import Parts
from hdgram.data.table import Table
from hdgram.data.timed import PIECE_CELLS, Timed, in_time
from hdgram.errors import HdgramError, counted, unknown
from hdgram.limits import require_memory
from hdgram.methods import smoothing
from hdgram.methods.arrays import Array, dense, is_by_columns, spans
from hdgram.methods.workers import Workers
from hdgram.records import kinds
from hdgram.records.columns import KEYS
from hdgram.records.kinds import Choice, Either, Flag, Many, Scalar, Whole
from hdgram.records.record import option
from hdgram.steps.step import Context, Need, Outcome, Rerun, Step


class _TimeStep(Step):
    by: Keys | None = option(KEYS, default=None)
    on: Keys | None = option(KEYS, default=None)

    def need(self) -> Need:
        return Need.FEATURES

    def resolved(self, table: Table, context: Context) -> Self:
        by, on = context.habits.settle(table, self.by, self.on, self.verb)
        return self.replaced(by=by, on=on)

    def run(self, table: Table, seed: int) -> Outcome:
        parts = in_time(table, self.by or (), self.on or (), self.verb)
        result = parts.map(self.along(parts)).joined()
        return Outcome(result, Rerun(self, reversible=self.verb != "delay"), (self.note(),))

    def along(self, parts: Parts[Timed]) -> Callable[[Timed], Table]:
        """What to do with each part, once all that depends on the others is settled."""
        raise NotImplementedError

    def note(self) -> str:
        raise NotImplementedError


class Smooth(_TimeStep):
    verb = "smooth"
    window: int = option(Whole(1, 1_000_000), compares=True)
    kernel: str = option(Choice("boxcar", "gaussian"), default="boxcar", compares=True)

    def along(self, parts: Parts[Timed]) -> Callable[[Timed], Table]:
        return self._smoothed

    def note(self) -> str:
        return f"smoothed over {counted(self.window, 'row')}"

    def _smoothed(self, timed: Timed) -> Table:
        x = timed.along_paths(
            lambda own, _: smoothing.moving_average(own, self.window, self.kernel)
        )
        return timed.table.with_matrix(x, timed.table.features.names)


class Shift(_TimeStep):
    verb = "shift"
    n: int | Mapping[Any, int] = option(
        Either(Whole(), kinds.Table(Scalar(), Whole())), compares=True
    )

    def along(self, parts: Parts[Timed]) -> Callable[[Timed], Table]:
        if isinstance(self.n, Mapping):
            names = [name for part in parts.map(_group_names).fetched() for name in part]
            for name in set(map(str, self.n)) - set(names):
                raise unknown("group in shift()", name, names)
        return self._shifted

    def note(self) -> str:
        each = self.n.items() if isinstance(self.n, Mapping) else ()
        return f"shifted in time by {', '.join(f'{n} ({name})' for name, n in each) or self.n}"

    def _shifted(self, timed: Timed) -> Table:
        table, timeline, x = timed.table, timed.timeline, dense(timed.table.values())
        if isinstance(self.n, Mapping):
            given = {str(name): n for name, n in self.n.items()}
            steps = [given.get(name, 0) for name in _group_names(timed)]
        else:
            steps = [self.n] * len(timeline.groups)
        lags = [[max(-len(x), min(step, len(x)))] for step in steps]
        shifted = _taken(x, _earlier_rows(timeline, np.array(lags)[timeline.groups.codes]))
        return table.with_matrix(shifted, table.features.names, gaps=None)


def _group_names(timed: Timed) -> list[str]:
    return [", ".join(map(str, label)) for label in timed.timeline.groups.labels]


class Delay(_TimeStep):
    verb = "delay"
    lags: int | tuple[int, ...] = option(Either(Whole(1, 10_000), Many(Whole(1))))

    def takes_ragged(self) -> bool:
        return False

    @property
    def _lags(self) -> tuple[int, ...]:
        given = range(1, self.lags + 1) if isinstance(self.lags, int) else sorted(set(self.lags))
        return (0, *given)

    def along(self, parts: Parts[Timed]) -> Callable[[Timed], Table]:
        if max(parts.map(_longest).fetched()) <= self._lags[-1]:
            raise HdgramError(
                f"delay() looks back {self._lags[-1]:,} rows, and no group is that long. "
                "Use smaller lags."
            )
        return self._delayed

    def note(self) -> str:
        return f"{counted(len(self._lags) - 1, 'lag')} added"

    def _delayed(self, timed: Timed) -> Table:
        table, x, lags = timed.table, dense(timed.table.values()), self._lags
        require_memory(
            x.nbytes * len(lags), f"{len(lags) - 1:,} lags of these features", "Use fewer lags"
        )
        rows = _earlier_rows(timed.timeline, np.array([lags]))
        rows[rows[:, -1] < 0] = -1  # a past that was not recorded is not to be imputed
        delayed = _taken(x, rows)
        names = [
            f"{name}_lag{lag}" if lag else name for lag in lags for name in table.features.names
        ]
        space = replace(table.space, titles=(), corners=())
        return table.with_matrix(delayed, names, gaps=None, space=space)


def _longest(timed: Timed) -> int:
    return int(np.bincount(timed.timeline.groups.codes).max())


def _earlier_rows(timeline: Timeline, lags: Array) -> Array:
    """For each row and lag, the row that many steps earlier in its group, or −1."""
    order, codes = np.concatenate(timeline.paths), timeline.groups.codes
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    wanted = places[:, None] - lags
    rows = order.take(wanted, mode="clip")
    return np.where(
        (wanted >= 0) & (wanted < len(order)) & (codes[rows] == codes[:, None]), rows, -1
    )


def _taken(x: Array, rows: Array) -> Array:
    """Each row's `rows` of `x` side by side, with gaps for −1."""
    width = x.shape[1]
    taken = np.empty(
        (len(x), rows.shape[1] * width), x.dtype, order="F" if is_by_columns(x) else "C"
    )

    def fill(piece: tuple[int, slice]) -> None:
        lag, columns = piece
        out = taken[:, lag * width :][:, columns]
        if is_by_columns(x):
            x[:, columns].T.take(rows[:, lag], axis=1, out=out.T, mode="clip")
        else:
            out[:] = x[rows[:, lag], columns]
        out[rows[:, lag] < 0] = np.nan

    pieces = itertools.product(range(rows.shape[1]), spans(width, max(8, PIECE_CELLS // len(x))))
    with Workers(most=taken.size // (5 * PIECE_CELLS) + 1) as workers:
        workers.map(fill, pieces)
    return taken


class Resample(_TimeStep):
    verb = "resample"
    n: int = option(Whole(2), compares=True)
    shared: bool = option(Flag(), default=False)

    def along(self, parts: Parts[Timed]) -> Callable[[Timed], Table]:
        if not self.shared:
            return partial(self._resampled, None)
        first, last = np.hstack(parts.map(_spans).fetched())
        return partial(self._resampled, (first.max(), last.min()))

    def note(self) -> str:
        return f"resampled to {self.n:,} times (PCHIP)"

    def _resampled(self, span: tuple[float, float] | None, timed: Timed) -> Table:
        table, timeline, x = timed.table, timed.timeline, dense(timed.table.values())
        paths, times = timeline.paths, timed.times()
        require_memory(
            len(paths) * self.n * 8 * (x.shape[1] + len(table.schema)),
            f"Resampling to {self.n:,} rows a group",
            "Use fewer",
        )
        first, last = _spans(timed) if span is None else np.repeat([span], len(paths), axis=0).T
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
        values = np.empty((len(paths), self.n, x.shape[1]))

        def fill(piece: tuple[int, slice]) -> None:
            (rows, grid), columns = parts[piece[0]], piece[1]
            values[piece[0], :, columns] = smoothing.resampled(x[rows, columns], times[rows], grid)

        cuts = spans(x.shape[1], max(8, PIECE_CELLS // (4 * self.n)))
        with Workers(most=x.size // PIECE_CELLS + 1) as workers:
            workers.map(fill, itertools.product(range(len(paths)), cuts))
        nearest = [
            rows[np.interp(grid, times[rows], np.arange(len(rows))).round().astype(int)]
            for rows, grid in parts
        ]
        frame = pl.DataFrame(
            [table.frame[name].gather(np.concatenate(nearest)) for name in table.metadata]
        )
        frame = pl.DataFrame({**frame.to_dict(), **self._clock(table, grids)})
        return table.with_new_rows(frame, values.reshape(-1, x.shape[1]), table.features.names)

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


def _spans(timed: Timed) -> Array:
    """(2, groups): each group's first time and its last."""
    return timed.times()[[rows[[0, -1]] for rows in timed.timeline.paths]].T
