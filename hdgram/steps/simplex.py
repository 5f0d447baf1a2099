"""`simplex`: parts of a whole, placed among corners that are all equally far apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hdgram.data.names import numbered
from hdgram.data.space import Space
from hdgram.data.table import Table
from hdgram.engine.step import Fit, Need, Outcome, Step
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, Matrix, dense, helmert
from hdgram.records.registry import register

MAX_PARTS = 1_000


@register
class Simplex(Step):
    verb = "simplex"
    need = Need.FEATURES
    takes_ragged = False

    def run(self, table: Table, seed: int) -> Outcome:
        if not 3 <= len(parts := table.features.names) <= MAX_PARTS:
            raise HdgramError(
                f"simplex() takes 3 to {MAX_PARTS:,} parts, and there are {len(parts):,}. "
                f"Use {'xy()' if len(parts) < 3 else 'reduce()'}."
            )
        fit = _Corners(parts)
        return Outcome(
            fit.apply(table),
            fit,
            (f"each of {len(parts)} parts has a corner, which draws rows by their share of it",),
        )


@dataclass(frozen=True)
class _Corners(Fit):
    parts: tuple[str, ...]

    def apply(self, table: Table) -> Table:
        space = Space(
            embedded=True, ticks=False, scaled=True, commensurate=True, corners=self.parts
        )
        return table.mapped(_placed, numbered("dim", len(self.parts) - 1), space=space, gaps=0)

    def invert(self, x: Array, group: Any) -> Array:
        return x @ helmert(len(self.parts)).T + 1 / len(self.parts)


def _placed(shares: Matrix) -> Array:
    """A row with any gap has no place."""
    shares = dense(shares)
    sums = shares.sum(axis=1)
    if (wrong := (np.abs(sums - 1) > 0.011) | (shares < -1e-9).any(axis=1)).any():
        raise HdgramError(
            f"simplex() needs shares of zero or more that sum to one, and {wrong.sum():,} rows "
            f"are not: one sums to {sums[wrong][0]:g}. Add normalize('sum', over='rows') before it."
        )
    return shares @ helmert(shares.shape[1])
