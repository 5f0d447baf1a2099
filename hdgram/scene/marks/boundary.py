"""`boundary`: the regions in which a classifier predicts each class."""

from typing import Any

import numpy as np

from hdgram.engine.subjects import subject_codes
from hdgram.errors import Finding, HdgramError, Phrase
from hdgram.methods.arrays import Array
from hdgram.methods.sklearn_adapter import guard_for
from hdgram.methods.supervised.accuracy import Accuracy
from hdgram.methods.supervised.folds import FoldModels, Guard, fold_numbers
from hdgram.methods.supervised.models import model_name, predictor
from hdgram.methods.workers import Workers
from hdgram.records.columns import ColumnOrVector
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext, Paint
from hdgram.scene.coords.systems import Cube, Touring
from hdgram.scene.marks.mark import PageMark, framewise, stacked
from hdgram.scene.marks.regions import regions
from hdgram.scene.model import Layer
from hdgram.scene.scales.scale import Encoded
from hdgram.steps.predict import MODEL

_FOLDS, _JUDGED_ROWS = 3, 2_000


@register
class Boundary(PageMark):
    verb = "boundary"
    is_supervised = True
    is_ground = True
    classifier: Any = option(MODEL, compares=True)
    target: Any = option(ColumnOrVector(key=True), default=None)

    def layers(self, ctx: MarkContext) -> list[Layer]:
        coordinates, color = ctx.frame.coordinates, self._classes(ctx)
        tour = coordinates if isinstance(coordinates, Touring) else None
        is_unsliced = tour and (tour.sage or not tour.slice)
        if isinstance(coordinates, Cube) or ctx.dims != 2 or is_unsliced:
            raise HdgramError(
                "boundary() draws on two features, or in a plain 2-D tour. Use xy(a, b), or tour()."
            )
        cells = 48 if tour else 240
        shares = np.stack(np.meshgrid(*[np.linspace(0, 1, cells)] * 2), axis=-1).reshape(-1, 2)
        page = coordinates.from_pixels(shares, 1, 1)
        # The model learns in the features' own units, from every facet's rows.
        x = ctx.everything.at * ctx.frame.radius + ctx.frame.centre
        known = (
            np.isfinite(x).all(axis=1)
            & ctx.panel.table.column(self._target(ctx), original=True).is_not_null().to_numpy()
        )
        model = predictor(self.classifier, ctx.panel.run.seed, classes=True)
        guard, name = guard_for(model, self.classifier, self.verb), model_name(self.classifier)
        x, y = x[known], color.values[known]
        with guard():
            model.fit(x, y)
        if not hasattr(model, "classes_"):
            raise HdgramError(f"boundary() needs a classifier, and {name} is none.")

        def layer(at: Array) -> Layer:
            scores = _scores(model, at * ctx.frame.radius + ctx.frame.centre, guard)
            found = regions(scores.reshape(cells, cells, -1))
            parts = [
                Paint(color.scale, code).path(coordinates.from_pixels(outline, 1, 1))
                for code, outlines in zip(model.classes_, found, strict=True)
                for outline in outlines
            ]
            return Layer("polygon", stacked(parts), opacity=0.2, size=0)

        where = "in the slice's plane" if tour else "from the two axes shown"
        ctx.panel.note(f"shading shows the class predicted {where}")
        subjects = subject_codes(ctx.panel.table, self._target(ctx), known)
        ctx.notes.append(Phrase(f"the classifier is {name}", gists=[name]))
        ctx.notes.extend(_held_out(ctx, model, x, y, subjects, guard))
        if tour is None or tour.slice is None:
            return [layer(page)]
        anchor = tour.slice.anchor
        planes = (anchor + (page - anchor @ frame) @ frame.T for frame in tour.bases)
        return [framewise(list(map(layer, planes)))]

    def _target(self, ctx: MarkContext) -> Any:
        return ctx.panel.run.context.color if self.target is None else self.target

    def _classes(self, ctx: MarkContext) -> Encoded:
        panel, color = ctx.panel, ctx.panel.channels.get("color")
        target, shown = self._target(ctx), panel.run.context.color
        differs = target is None or (
            shown is not None and not panel.table.column(target).equals(panel.table.column(shown))
        )
        if color is None or color.scale.labels is None or differs:
            raise HdgramError(
                "boundary() shades in the colours of its target. Give it a column of classes, "
                "and color() by no other."
            )
        return color


def _held_out(
    ctx: MarkContext, model: Any, x: Array, y: Array, subjects: Array | None, guard: Guard
) -> list[str]:
    """A flexible model fences off any classes, so say how it does on rows that it has not seen."""
    rows = ctx.panel.rng().permutation(len(y))[:_JUDGED_ROWS]
    x, y, sizes = x[rows], y[rows], np.bincount(y[rows])
    if ctx.panel.table.space.supervised:
        return []
    groups = None if subjects is None else subjects[rows]
    if (sizes >= 2 * _FOLDS).sum() < 2 or (groups is not None and len(set(groups)) < _FOLDS):
        return [Finding("too few rows to test the classifier")]
    folds = fold_numbers(y, groups, _FOLDS, ctx.panel.run.seed, classes=True)
    with Workers(1) as workers:
        models = FoldModels.fitted(model, x, y, folds, None, workers, guard)
    return [Finding(str(Accuracy.of(y, models.predict(x, folds)[:, 0])))]


def _scores(model: Any, x: Array, guard: Guard) -> Array:
    """Something that is largest for the predicted class, and smooth if the model allows."""
    with guard():
        said, shares = model.predict(x), getattr(model, "predict_proba", lambda _: None)(x)
    chosen = np.searchsorted(model.classes_, said)
    if shares is not None and (shares.argmax(axis=1) == chosen).all():
        return np.log(shares + 1e-30)
    return np.eye(len(model.classes_))[chosen]
