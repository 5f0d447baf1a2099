"""`scree`: the quality of a reduction against its number of dimensions."""

from dataclasses import replace

import numpy as np
import polars as pl

from hdgram.engine.chain import Audit
from hdgram.engine.featurewise import observed, observed_rows
from hdgram.engine.fitted import last_projection
from hdgram.engine.runner import Run
from hdgram.engine.step import Need, Step
from hdgram.errors import Caveat, HdgramError
from hdgram.methods.arrays import Array
from hdgram.methods.batches import by_rows
from hdgram.methods.manifold.quality import MEASURES, quality
from hdgram.records.kinds import Choice, Many, Whole
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import Panel
from hdgram.scene.coords.systems import Axis, Flat
from hdgram.scene.model import Figure, Layer, Plot, Rows
from hdgram.scene.scales import palettes
from hdgram.scene.scales.scale import Encoded, Scale
from hdgram.scene.views.eigenvalues import eigenvalue_curves
from hdgram.scene.views.view import View
from hdgram.steps.onehot import EveryCategory
from hdgram.steps.reduce import Reduce

_JUDGED_PAIRS = 700_000
_IN_WORDS = {
    "explained_variance": "variance explained",
    "knn_recall": "neighbours kept",
    "distance_correlation": "correlation of distances",
    "covariance_correlation": "correlation of covariances",
}


@register
class Scree(View):
    verb = "scree"
    max_dims: int | None = option(Whole(1, 1_000), default=None)
    measures: tuple[str, ...] | None = option(
        Many(Choice("explained_variance", "eigenvalue", *MEASURES)), default=None
    )
    k: int = option(Whole(1, 1_000), default=10)

    def check(self) -> None:
        if "eigenvalue" in (self.measures or ()) and self.measures != ("eigenvalue",):
            raise HdgramError(
                "scree() draws eigenvalues on a scale of their own. Set a second scree() beside it "
                "with `|`."
            )

    def completed(self, run: Run) -> Run:
        """The run up to its last `reduce`, which the view repeats for each number of dimensions."""
        steps = [stage.step for stage in run.stages]
        if steps and isinstance(steps[-1], Audit):
            return self.completed(run.undone())
        if steps and isinstance(steps[-1], Reduce):
            text = steps[-1].text
            return run.undone().then(EveryCategory(columns=text)) if text else run.undone()
        run.require_shared_columns("scree()")
        return run.ensure(Reduce().suited(run.table).need)

    def figure(self, panel: Panel) -> Figure:
        steps = [step for step in panel.variant.all(Step) if not isinstance(step, Audit)]
        reduce = steps[-1] if steps and isinstance(steps[-1], Reduce) else Reduce()
        if reduce.by:
            raise HdgramError("scree() judges one reduction of all rows. Drop by= from reduce().")
        reduce = reduce.suited(panel.table).replaced(rough=True)
        if self.measures == ("eigenvalue",):
            curves = eigenvalue_curves(panel, reduce, self.max_dims)
            y = Axis("eigenvalue", (0, 1.05 * float(np.max([*curves.values()])) or 1))
        else:
            curves = self._curves(panel, reduce)
            y = Axis("quality", (min(0, float(np.nanmin([*curves.values()])) - 0.03), 1.03))
        dims = len(next(iter(curves.values())))
        values, count = np.concatenate(list(curves.values())), len(curves)
        names = tuple(_IN_WORDS.get(name, name) for name in curves)
        scale = Scale("color", "", palettes.default_colors(count), names)
        scale = replace(scale, has_legend=tuple(curves) != ("data",))
        which = np.arange(count).repeat(dims)
        at = np.column_stack([np.tile(np.arange(1, dims + 1), count), values])
        rows = Rows(
            at,
            channels={"color": Encoded(scale, which)},
            hover={"measure": pl.Series(scale.labels).gather(which)},
        )
        rows = rows.replaced(path=which).take(np.flatnonzero(np.isfinite(values)))
        x = Axis("dimensions", (0.5, dims + 0.5), whole=True)
        layers = (Layer("path", rows, size=2), Layer("point", rows.replaced(path=None), size=30))
        width = panel.style.width or panel.side
        return Plot(Flat(x, y), layers, width, panel.style.height or round(0.65 * width))

    def _curves(self, panel: Panel, reduce: Reduce) -> dict[str, Array]:
        # Judging needs complete rows, even where the method does not.
        run = panel.run if reduce.takes_pairs else panel.run.ensure(Need.COMPLETE_ROWS)
        run = run.ready_for(reduce)
        reduce, x = reduce.resolved(run.table, run.context), run.table.values()
        x, method, is_nested = observed_rows(x)[0], reduce.reducer, reduce.tags.nested
        most = min(
            self.max_dims or (20 if is_nested else 6),
            x.shape[0] - 1,
            x.shape[1],
            method.max_dims or 1_000,
        )
        runs = [
            run.then(reduce.replaced(dims=d))
            for d in ([max(most, 1)] if is_nested else range(1, max(most, 1) + 1))
        ]
        seen = observed(runs[-1].table.matrix())
        x = runs[-1].stages[-1].outcome.extras["compared"].values()
        x, maps = x if seen.all() else x[seen], [each.table.matrix()[seen] for each in runs]
        maps = [maps[0][:, :d] for d in range(1, most + 1)] if is_nested else maps
        panel.note_steps(runs[-1])
        fit = last_projection(runs[-1])
        shares = fit.method.explained_variance_ratio_ if fit else None
        wanted = (
            self.measures
            or ("explained_variance", "distance_correlation", "knn_recall")[shares is None :]
        )
        if "explained_variance" in wanted and shares is None:
            raise HdgramError(
                "scree() has explained_variance only for reduce('pca'). Choose other measures."
            )
        judged = [name for name in wanted if name != "explained_variance"]
        scores = (
            quality(
                by_rows(x),
                maps,
                self.k,
                method.metric,
                run.seed,
                judged,
                _JUDGED_PAIRS,
                ordinal=method.ordinal,
            )
            if judged
            else []
        )
        if scores and scores[0]["rows_judged"] < x.shape[0]:
            panel.note(Caveat(f"judged on a random {scores[0]['rows_judged']:,} rows"))
        return {
            name: np.cumsum(shares)
            if name not in judged and shares is not None
            else np.array([own[name] for own in scores])
            for name in wanted
        }
