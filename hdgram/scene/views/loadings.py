"""`loadings`: what the components are made of, as a correlation circle and ranked contributions."""

import numpy as np
import polars as pl

from hdgram.engine.contributions import contributions, correlations_with_scores
from hdgram.engine.runner import Run
from hdgram.engine.step import Need
from hdgram.errors import Caveat, HdgramError, counted
from hdgram.methods.arrays import Array
from hdgram.records.kinds import Many, Whole
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext, Panel
from hdgram.scene.coords.framing import Frame
from hdgram.scene.coords.placement import categorical
from hdgram.scene.coords.systems import Axis, Flat
from hdgram.scene.guides.arrows import arrow_layers
from hdgram.scene.model import Figure, Grid, Layer, Plot, Rows
from hdgram.scene.text import clean, distinct_labels
from hdgram.scene.views.view import View
from hdgram.steps.reduce import Reduce

#: The circle's plot reaches this far, which leaves room for names outside it.
_REACH = 1.25


@register
class Loadings(View):
    verb = "loadings"
    n: int = option(Whole(1, 200), default=10)
    components: tuple[int, ...] | None = option(Many(Whole(1)), default=None)

    def check(self) -> None:
        if self.components is not None and not 0 < len({*self.components}) == len(self.components):
            raise HdgramError("loadings(components=…) takes different numbers, such as [1, 3].")

    def completed(self, run: Run) -> Run:
        """With a PCA, unless the chain has a reduction."""
        run.require_shared_columns("loadings()")
        run = run.ensure(Need.FEATURES)
        if any(stage.step.embedding for stage in run.stages):
            return run
        usual = min(2, run.table.height, len(run.table.features.names))
        return run.then(Reduce(dims=max(self.components or [usual])), implied=True)

    def figure(self, panel: Panel) -> Figure:
        names, shares = contributions(panel.run, "loadings()")
        count = shares.shape[1]
        shown = [number - 1 for number in self.components or range(1, min(count, 2) + 1)]
        if max(shown) >= count:
            raise HdgramError(
                f"loadings() is asked for component {max(shown) + 1}, and the reduction has "
                f"{counted(count, 'dimension')}. Raise dims in reduce()."
            )
        titles = panel.table.space.titles or panel.table.features.names
        side = panel.style.width or panel.side
        bars = [self._bars(panel, names, shares[:, j], clean(titles[j]), side) for j in shown]
        if len(names) > self.n:
            panel.note(Caveat(f"the {self.n} strongest of {len(names):,} features are shown"))
        panel.note("the dashed line marks an even share")
        circle = self._circle(panel, shown[:2], [clean(titles[j]) for j in shown[:2]], side)
        cells = (*circle, *bars)
        return Grid(cells, min(len(cells), 3)) if len(cells) > 1 else cells[0]

    def _bars(
        self, panel: Panel, names: tuple[str, ...], shares: Array, title: str, side: float
    ) -> Plot:
        best = np.argsort(-shares, kind="stable")[: self.n]
        labels, percents = distinct_labels(clean(names[j]) for j in best), 100 * shares[best]
        places, even = np.arange(len(best)), 100 / len(names)
        bars = Rows(
            np.column_stack([np.zeros(len(best)), places - 0.36]),
            np.column_stack([percents, places + 0.36]),
            hover={"feature": pl.Series(labels), "contribution (%)": pl.Series(percents.round(2))},
        )
        rule = Rows(np.array([[even, -0.5]]), np.array([[even, len(best) - 0.5]]))
        layers = (
            Layer("rect", bars, panel.ink()),
            Layer("segment", rule, panel.theme.ink, dash=(4, 3), guide=True),
        )
        x = Axis("contribution (%)", (0, 1.05 * max(percents[0], even)))
        height = panel.style.height or max(min(side, 34 * len(best)), 12 * len(best))
        return Plot(Flat(x, categorical("", labels)), layers, round(0.5 * side), height, title)

    def _circle(self, panel: Panel, pair: list[int], titles: list[str], side: float) -> list[Plot]:
        """Of the features that the pair of components represents best, if any are numbers."""
        names, r = correlations_with_scores(panel.run)
        if len(pair) < 2 or not names:
            return []
        best = np.argsort(-np.square(r[:, pair]).sum(axis=1), kind="stable")[: self.n]
        tips, named = r[best][:, pair], [names[j] for j in best]
        x, y = (Axis(f"correlation with {title}", (-_REACH, _REACH)) for title in titles)
        frame, origin = Frame(Flat(x, y, True), side, side), np.zeros((1, 2))
        # The circle has no rows, so its labels have only a small dot at the origin to keep off.
        only = np.zeros(1, int)
        ctx = MarkContext(panel, frame, Rows(origin), only, only, len(tips) * 100, 2)
        turn = np.exp(2j * np.pi * np.linspace(0, 1, 121))
        rim = Rows(np.column_stack([turn.real, turn.imag]), path=np.zeros(len(turn), int))
        ground = (
            Layer("path", rim, panel.theme.quiet, 0.6, guide=True),
            Layer("segment", Rows(-np.eye(2), np.eye(2)), panel.theme.rule, guide=True),
        )
        hover = {"feature": pl.Series(named)}
        hover |= {
            f"r with {t}": pl.Series(own.round(3)) for t, own in zip(titles, tips.T, strict=True)
        }
        arrows = arrow_layers(ctx, origin, tips, named, [], hover=hover)
        return [Plot(frame.coordinates, (*ground, *arrows), side, side, notes=tuple(ctx.notes))]
