"""`edges`: segments between pairs of rows."""

from typing import Any

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, dense
from hdgram.records.kinds import Kind, Number, Schema
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext
from hdgram.scene.marks.mark import Mark
from hdgram.scene.model import Layer, Rows
from hdgram.scene.scales.channels import ColorText

MAX_EDGES = 100_000


class _Pairs(Kind):
    wanted = "pairs of row numbers, of shape (edges, 2)"

    def accepts(self, value: Any) -> bool:
        try:
            pairs = np.asarray(value)
        except ValueError:
            return False
        return pairs.shape[1:] == (2,) and pairs.dtype.kind in "iu" and len(pairs) <= MAX_EDGES

    def freeze(self, value: Any, where: str) -> tuple[tuple[int, int], ...]:
        return tuple(map(tuple, np.asarray(value).tolist()))

    def schema(self) -> Schema:
        return {"type": "array", "items": {"type": "array", "items": {"type": "integer"}}}


@register
class Edges(Mark):
    verb = "edges"
    is_ground = True
    pairs: tuple[tuple[int, int], ...] | None = option(_Pairs(), default=None)
    color: str | None = option(ColorText(), default=None)
    width: float = option(Number(0, 100), default=1)

    @property
    def reads_features(self) -> bool | None:
        return None if self.pairs else True

    def layers(self, ctx: MarkContext) -> list[Layer]:
        panel = ctx.panel
        a, b = (self._given(ctx) if self.pairs else _closest(ctx)).T
        at = ctx.everything.at
        ink = panel.ink(self.color) if self.color else panel.theme.quiet
        opacity = float(np.interp(np.log10(len(a) + 1), [1.5, 3.5], [0.8, 0.25]).round(2))
        return [Layer("segment", Rows(at[a], at[b]), ink, opacity, self.width)]

    def _given(self, ctx: MarkContext) -> Array:
        """Input row numbers as rows of the table, without pairs that have an end not drawn."""
        panel, pairs = ctx.panel, np.array(self.pairs)
        count = panel.table.input_rows() if panel.table.input_rows else int(panel.ids.max()) + 1
        if pairs.min() < 0 or pairs.max() >= count:
            raise HdgramError(
                f"edges() takes row numbers from 0 to {count - 1}, "
                f"and these run from {pairs.min()} to {pairs.max()}."
            )
        places = np.full(count, -1)
        places[panel.ids[ctx.members]] = ctx.members
        return places[pairs][(places[pairs] >= 0).all(axis=1)]


def _closest(ctx: MarkContext) -> Array:
    """Every pair at the least distance in the first features, which is a polytope's edges."""
    from hdgram.methods.neighbors.closest_pairs import closest_pairs

    table = ctx.panel.table
    x = dense(ctx.panel.input_features().read(table.in_memory().frame))
    pairs = closest_pairs(x if len(ctx.members) == len(x) else x[ctx.members], MAX_EDGES)
    ctx.panel.note("edges join the closest pairs in the original features")
    return ctx.members[pairs]
