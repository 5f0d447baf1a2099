"""`resample`: each group at evenly spaced times."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from hdgram.data.names import DATASET, POSITION
from hdgram.data.parts import Parts
from hdgram.data.table import Table
from hdgram.data.timed import Timed
from hdgram.engine.time_step import TimeStep, with_unmixed_rows
from hdgram.errors import Caveat, HdgramError
from hdgram.limits import require_memory
from hdgram.methods.arrays import Array
from hdgram.methods.stats import smoothing
from hdgram.records.kinds import Flag, Whole
from hdgram.records.record import option
from hdgram.records.registry import register


@register
class Resample(TimeStep):
    verb = "resample"
    procedure = "the features were interpolated at {n} even times by monotone cubic splines"
    moves_rows = True
    n: int = option(Whole(2), compares=True)
    shared: bool = option(Flag(), default=False)

    def along(self, parts: Parts[Timed]) -> Callable[[Timed], Table]:
        if not self.shared:
            return partial(self._resampled, None)
        first, last = np.hstack(parts.map(_spans).fetched())
        return partial(self._resampled, (first.max(), last.min()))

    def note(self) -> str:
        return Caveat(f"interpolated at {self.n:,} even times")

    def _resampled(self, span: tuple[float, float] | None, timed: Timed) -> Table:
        table, timeline, x = timed.table, timed.timeline, timed.values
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
        values = np.empty((len(paths), self.n, x.shape[1]))

        def fill(group: int, rows: Array, own: Array) -> None:
            values[group] = smoothing.resampled(own, times[rows], grids[group])

        timed.each_path(fill)
        nearest = [
            rows[np.interp(grid, times[rows], np.arange(len(rows))).round().astype(int)]
            for rows, grid in zip(paths, grids, strict=True)
        ]
        frame = pl.DataFrame(
            [table.frame[name].gather(np.concatenate(nearest)) for name in table.metadata]
        )
        frame = pl.DataFrame({**frame.to_dict(), **self._clock(table, grids)})
        result = table.with_new_rows(frame, values.reshape(-1, x.shape[1]), table.features.names)
        # Rows made between the same old ones are alike in every group, and so are no evidence.
        old = np.concatenate(nearest)
        order = np.argsort(np.abs(times[old] - grids.ravel()), kind="stable")
        closest = order[np.unique(old[order], return_index=True)[1]]
        return with_unmixed_rows(
            result, table, np.where(np.isin(range(len(old)), closest), old, -1)
        )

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
