"""`axes`: a biplot of the strongest loadings."""

import numpy as np
import polars as pl

from hdgram.engine.fitted import last_projection, loadings
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.methods.decomposition.pca import PCA
from hdgram.records.kinds import Whole
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext, Panel
from hdgram.scene.coords.systems import Cube, Touring
from hdgram.scene.guides.spacing import around, spaced, text_boxes
from hdgram.scene.marks.mark import Mark
from hdgram.scene.model import Layer, Rows
from hdgram.scene.text import clean


@register
class Axes(Mark):
    verb = "axes"
    n: int = option(Whole(1, 200), default=8)

    def layers(self, ctx: MarkContext) -> list[Layer]:
        coordinates, panel = ctx.frame.coordinates, ctx.panel
        if isinstance(coordinates, Touring):
            return _in_tour(ctx, self.n)
        if not ctx.shows_features:
            raise HdgramError("axes() draws loadings on a 2-D or 3-D projection. Drop xy().")
        names, weights = _strongest(panel, self.n)
        origin = ctx.at.mean(axis=0, keepdims=True)
        arrows = weights / ctx.frame.radius
        tips = origin + arrows * _stretch(arrows, ctx.at - origin)
        texts = pl.Series(names)
        ink = panel.theme.ink
        shafts = Layer(
            "segment", Rows(origin.repeat(len(tips), 0), tips), ink, 0.85, 1.2, guide=True
        )
        words = Layer(
            "text",
            Rows(origin + (tips - origin) * 1.12, text=texts),
            ink,
            size=11,
            halo=True,
            guide=True,
        )
        if isinstance(coordinates, Cube):
            return [shafts, words]
        return [
            shafts,
            _heads(ctx, shafts),
            words.replaced(rows=_beside(ctx, origin, tips, texts)),
        ]


def _in_tour(ctx: MarkContext, count: int) -> list[Layer]:
    """The original features if the tour is of their components, and else the principal axes."""
    panel, x = ctx.panel, ctx.at
    if (fit := last_projection(panel.run)) and fit.method.components_ is not None:
        names, tips = _strongest(panel, count)
    else:
        pca = PCA(dims=min(count, 3, *x.shape)).fit(x)
        names = [f"PC {j + 1}" for j in range(len(pca.components_))]
        tips = pca.components_ * np.sqrt(pca.explained_variance_)[:, None]
    tips = tips * 0.8 / (np.linalg.norm(tips, axis=1).max() or 1)
    ink = panel.theme.ink
    return [
        Layer("segment", Rows(np.zeros_like(tips), tips), ink, 0.85, 1.4, guide=True),
        Layer("text", Rows(1.1 * tips, text=pl.Series(names)), ink, size=11, halo=True, guide=True),
    ]


def _strongest(panel: Panel, count: int) -> tuple[list[str], Array]:
    names, weights = loadings(panel.run, "axes()")
    strongest = np.argsort(-np.linalg.norm(weights, axis=1), kind="stable")[:count]
    if len(strongest) < len(names):
        panel.note(f"arrows: the {len(strongest)} strongest of {len(names):,} loadings")
    return [clean(names[j]) for j in strongest], weights[strongest]


def _stretch(arrows: Array, around_origin: Array) -> float:
    """One factor for all arrows, the largest that keeps them well among the rows."""
    room = np.where(arrows > 0, around_origin.max(axis=0), -around_origin.min(axis=0))
    return 0.85 * float((room / np.maximum(np.abs(arrows), 1e-12)).min())


def _heads(ctx: MarkContext, shafts: Layer) -> Layer:
    assert shafts.rows.to is not None
    tips = ctx.pixels(shafts.rows.to) @ [1, 1j]
    back = np.exp(1j * np.angle(ctx.pixels(shafts.rows.at) @ [1, 1j] - tips))
    barbs = np.concatenate([tips + 7 * back * np.exp(turn) for turn in (0.4j, -0.4j)])
    ends = ctx.from_pixels(np.column_stack([barbs.real, barbs.imag]))
    return shafts.replaced(rows=Rows(np.tile(shafts.rows.to, (2, 1)), ends))


def _beside(ctx: MarkContext, origin: Array, tips: Array, texts: pl.Series) -> Rows:
    """Names near their tips, as far outwards as there is room."""
    pixels, boxes = ctx.pixels(tips), text_boxes(texts.to_list(), 11)
    choices = np.concatenate([around(pixels, boxes, gap) for gap in (3, 14)], axis=1)
    outwards = pixels - ctx.pixels(origin)
    steps = (choices - pixels[:, None]) / boxes[:, None]
    score = np.einsum("ntd,nd->nt", steps / np.linalg.norm(steps, axis=2, keepdims=True), outwards)
    score[:, 8:] -= np.linalg.norm(outwards, axis=1, keepdims=True)
    choices = np.take_along_axis(choices, np.argsort(-score, kind="stable")[:, :, None], axis=1)
    chosen = np.maximum(spaced(choices, boxes, ctx.frame.width, ctx.frame.height), 0)
    return Rows(ctx.from_pixels(choices[np.arange(len(tips)), chosen]), text=texts)
