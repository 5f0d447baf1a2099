"""`animate` and `spin`: charts that play."""

import numpy as np
import polars as pl

from hdgram.data.groups import Keys
from hdgram.data.keys import Timeline
from hdgram.errors import HdgramError
from hdgram.records.columns import KEYS
from hdgram.records.kinds import Flag, Number
from hdgram.records.record import Record, option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext
from hdgram.scene.marks.label import Label
from hdgram.scene.marks.lines import Lines
from hdgram.scene.marks.mark import Mark
from hdgram.scene.marks.paths import joined, timeline_of, unbroken
from hdgram.scene.marks.points import Points
from hdgram.scene.model import Layer, Motion, Rows
from hdgram.scene.scales.palettes import readable
from hdgram.scene.text import MISSING, as_text, clean

SECONDS = Number(0.1, 3_600)
MAX_TICKS = 200_000
#: With more paths than this, tails would bury the heads.
_TAILED_PATHS = 80
#: And with more than this, so would the paths in a still, unless they are faint.
_BOLD_PATHS = 20


@register
class Spin(Record):
    verb = "spin"
    overrides = True
    duration: float | None = option(SECONDS, default=None)
    turns: float = option(Number(-100, 100), default=1)


@register
class Animate(Record):
    verb = "animate"
    overrides = follows_groups = True
    on: Keys | None = option(KEYS, default=None)
    by: Keys | None = option(KEYS, default=None)
    tail: float | None = option(Number(0), default=None, compares=True)
    trail: bool = option(Flag(), default=False)
    duration: float | None = option(SECONDS, default=None)

    def played(self, ctx: MarkContext, marks: list[Mark]) -> tuple[list[Layer], Motion]:
        """The marks' layers. Points, lines and labels move; the others describe all times."""
        lines = next((mark for mark in marks if isinstance(mark, Lines)), Lines())
        timeline = timeline_of(ctx.panel, self.by or lines.by, self.on or lines.on, self.verb)
        times = _tick_labels(timeline, ctx.panel.table.seconds)
        if not 1 < len(times) <= MAX_TICKS:
            raise HdgramError(
                f"animate() takes 2 to {MAX_TICKS:,} distinct times, "
                f"and there are {len(times):,}. "
                "Choose another on=, or change their number with resample() or aggregate()."
            )
        if self.by or lines in marks:
            timeline.require_no_repeat(self.verb)
        points = next((mark for mark in marks if isinstance(mark, Points)), Points())
        if timeline.repeat():  # rows have no identity across time, so they appear and vanish
            if self.tail or self.trail:
                raise HdgramError(
                    f"animate() draws tails along paths, and {timeline.repeat()}. "
                    "Name the groups with by=."
                )
            timed = ctx.replaced(everything=ctx.everything.replaced(tick=timeline.ticks.codes))
            moving, tail = [points.of_rows(timed).replaced(role="instant")], 0.0
        else:
            rows, count = joined(ctx, timeline), len(timeline.groups)
            usual = (
                max(1, round(len(times) * (0.2 if count < 10 else 0.06)))
                if count <= _TAILED_PATHS
                else 0
            )
            tail = usual if self.tail is None else self.tail
            moving = self._trajectories(ctx, timeline, rows, points, lines, tail)
        layers = [
            layer
            for mark in marks
            if not isinstance(mark, Points | Lines | Label)
            for layer in mark.drawn(ctx)
        ]
        ctx.panel.applied.update(m.verb for m in marks if isinstance(m, Points | Lines | Label))
        heads = moving[-1]
        for label in (mark for mark in marks if isinstance(mark, Label)):
            moving += _following(ctx, heads, label)
        return [*layers, *moving, readout(ctx, times)], Motion(len(times), tail)

    def _trajectories(
        self,
        ctx: MarkContext,
        timeline: Timeline,
        rows: Rows,
        points: Points,
        lines: Lines,
        tail: float,
    ) -> list[Layer]:
        assert rows.tick is not None
        whole = lines.layer(ctx, rows)
        at_once = ctx.replaced(crowd=int(np.bincount(rows.tick).max(initial=1)))
        layers = [whole.replaced(role="still")]
        is_styled = lines.chosen().keys() & {"opacity", "width"} or "opacity" in ctx.panel.constants
        if at_once.crowd > _BOLD_PATHS and not is_styled:
            layers = [layers[0].replaced(opacity=0.3, size=min(whole.size, 1))]
        if self.trail:
            layers.append(whole.replaced(role="trail", opacity=0.25, size=min(whole.size, 1)))
        if tail:
            width = lines.width or (2.4 if at_once.crowd < 10 else 1.5)
            layers.append(whole.replaced(role="tail", opacity=0.9, size=width))
        return [
            *layers,
            points.layer(at_once, unbroken(ctx, timeline, rows)).replaced(role="head"),
        ]


def usual_seconds(motion: Motion) -> float:
    seconds = 3 * (motion.ticks - 1) if motion.eased else np.clip(motion.ticks / 3, 4, 10)
    return round(float(seconds), 1)


def _following(ctx: MarkContext, heads: Layer, label: Label) -> list[Layer]:
    """Names that move with the heads, in their colours if those stay the same."""
    assert heads.rows.ids is not None
    rows, theme = heads.rows, ctx.panel.theme
    inks, color = np.full(len(rows), theme.ink), rows.channels.get("color")
    if color and color.scale.labels and (rows.path is None or rows.is_steady(color.values)):
        inks = np.array([readable(own, theme.page) for own in color.scale.range])[color.values]
    texts = label.texts(ctx)[np.searchsorted(ctx.panel.ids, heads.rows.ids)].fill_null("")
    rows = rows.replaced(text=texts, channels={}, hover={}, ids=None)
    nudge = (round(float(np.sqrt(heads.size)) / 2 + 3, 1), 0)
    words = Layer(
        "text", rows, size=label.size or 10, align="left", nudge=nudge, halo=True, role=heads.role
    )
    return [
        words.replaced(rows=rows.take(np.flatnonzero(inks == ink)), color=ink)
        for ink in np.unique(inks).tolist()
    ]


def _tick_labels(timeline: Timeline, seconds: frozenset[str]) -> pl.Series:
    """Each tick in words."""
    keys = timeline.ticks.keys
    words = [
        as_text(key)
        if key.dtype.is_temporal()
        else f"{clean(key.name)} " + as_text(key) + " s" * (key.name in seconds)
        for key in keys
    ]
    return pl.select(
        pl.concat_str([w.fill_null(MISSING) for w in words], separator=", ")
    ).to_series()


def readout(ctx: MarkContext, times: pl.Series) -> Layer:
    """The current time, in the plot's top right corner."""
    corner = ctx.from_pixels(np.array([[ctx.frame.width - 8, ctx.frame.height - 14]]))
    rows = Rows(corner.repeat(len(times), 0), tick=np.arange(len(times)), text=times)
    quiet = ctx.panel.theme.quiet
    return Layer(
        "text",
        rows,
        quiet,
        size=13,
        align="right",
        halo=True,
        role="instant",
        flat=True,
        guide=True,
        pinned=True,
    )
