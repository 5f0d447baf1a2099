"""`dual`: the rows beside the features, linked by a brush."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.table import Table
from hdgram.engine.runner import Run
from hdgram.engine.step import Fit, Outcome, Step
from hdgram.errors import HdgramError
from hdgram.methods.arrays import dense
from hdgram.methods.stats.scaling import Unit
from hdgram.methods.stats.summaries import Moments
from hdgram.records.columns import NAMES
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import Panel
from hdgram.scene.coords.systems import Axis, Flat
from hdgram.scene.model import Figure, Grid, Layer, Plot, Rows
from hdgram.scene.scales import palettes
from hdgram.scene.views.budget import RASTER_ROWS
from hdgram.scene.views.scatter import Scatter
from hdgram.scene.views.view import View, in_view
from hdgram.steps.factors import FEATURES, named_features
from hdgram.steps.reduce import Reduce

#: The chart holds every cell, to work out the features' statistics for any brush.
MAX_CELLS = 200_000
MAX_MOVING = 1_000
MAX_FEATURES = 20_000
_GROUNDS = {False: ("#eef5fc", "#fdf9e3"), True: ("#19232f", "#29261a")}


class _Only(Step):
    verb = "only"
    names: tuple[str, ...] = option(NAMES)

    def run(self, table: Table, seed: int) -> Outcome:
        space = replace(table.space, titles=(), corners=())
        chosen = table.narrowed(self.names, space=space, gaps=None)
        return Outcome(
            chosen, Fit(), (f"rows are mapped from {len(self.names):,} chosen features",)
        )


@register
class Dual(View):
    verb = "dual"
    links = True
    features: Any = option(FEATURES, default=None)

    def completed(self, run: Run) -> Run:
        run = super().completed(run)
        if self.features is None:
            return in_view(run)
        last = run.stages[-1].step if run.stages else None
        run = run.undone() if isinstance(last, Reduce) else run
        names = named_features(run.table, self.features, "dual()")
        run = run.then(_Only(names=names), implied=True)
        return in_view(
            run.then(last) if isinstance(last, Reduce) and len(names) > (last.dims or 2) else run
        )

    def figure(self, panel: Panel) -> Figure:
        panel = panel.replaced(side=min(panel.side, 340), crowded=True)
        item_ground, feature_ground = _GROUNDS[panel.theme.is_dark]
        items = Scatter(panel, panel.placement()).figure()
        if not isinstance(items, Plot) or items.brushable is None:
            raise HdgramError(
                "dual() needs one flat view of the items. Use reduce(dims=2), and drop facet()."
            )
        features = self._features_plot(panel, items).replaced(ground=feature_ground)
        return Grid((items.replaced(title="Rows", ground=item_ground), features), 2)

    def _features_plot(self, panel: Panel, items: Plot) -> Plot:
        stages = panel.run.stages
        first = next((s for s in stages if isinstance(s.step, _Only)), None)
        first = first or next((s for s in reversed(stages) if isinstance(s.step, Reduce)), None)
        table = first.before if first else panel.table
        names = table.features.names
        if len(names) > MAX_FEATURES or table.height != panel.table.height:
            raise HdgramError(
                f"dual() takes up to {MAX_FEATURES:,} features, "
                "and no step that drops rows after reduce()."
            )
        x = Unit().fit_transform(dense(table.matrix()))
        moments = Moments.of(x)
        chosen = set(first.step.names) if first and isinstance(first.step, _Only) else set(names)
        origin = FeatureRows(names)
        rows = Rows(
            np.column_stack([moments.mean, moments.sd]),
            hover={"dimension": pl.Series(names)},
            ids=np.arange(len(names)),
            origin=origin,
        )
        is_chosen = np.array([name in chosen for name in names])
        size = float(np.clip(400 / len(names) ** 0.43, 8, 60).round())
        layers = [
            Layer("point", rows.take(np.flatnonzero(own)), ink, 0.8, size)
            for own, ink in ((~is_chosen, panel.theme.grey), (is_chosen, panel.theme.ink))
            if own.any()
        ]
        assert items.brushable is not None and items.brushable.ids is not None
        if x.size <= MAX_CELLS and len(x) <= RASTER_ROWS and len(names) <= MAX_MOVING:
            drawn = np.searchsorted(panel.ids, items.brushable.ids)
            summary = Rows(x[drawn], ids=items.brushable.ids, origin=panel.origin)
            layers.insert(
                0,
                Layer(
                    "segment",
                    Rows(rows.at, text=pl.Series(names)),
                    palettes.OKABE_ITO[3],
                    0.7,
                    summary=summary,
                ),
            )
            note = "select rows to see how each feature's mean and spread change"
        else:
            note = (
                f"selecting rows moves the features only up to {MAX_CELLS:,} values, "
                f"{RASTER_ROWS:,} rows and {MAX_MOVING:,} features"
            )
        panel.note(note)
        axes = (
            Axis("mean, on a scale of 0 to 1", (-0.03, 1.03)),
            Axis("standard deviation, on the same scale", (-0.02, 0.6)),
        )
        return Plot(
            Flat(*axes),
            tuple(layers),
            items.width,
            items.height,
            "Features",
            brushable=rows,
            rows=rows if panel.live else None,
        )


class FeatureRows:
    """The origin of rows that are features: their names, by row number."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names
