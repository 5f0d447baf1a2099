"""`ellipse`: Gaussian outlines, as the true shadows of their ellipsoids."""

from typing import Any

import numpy as np

from hdgram.errors import Caveat, HdgramError
from hdgram.methods.stats.gaussian import Gaussian
from hdgram.records.kinds import Number
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext, Paint
from hdgram.scene.coords.systems import Touring
from hdgram.scene.marks.mark import Mark, stacked
from hdgram.scene.marks.reference import Reference, reference_gaussian
from hdgram.scene.model import Layer, Rows
from hdgram.scene.text import percent


@register
class Ellipse(Mark):
    verb = "ellipse"
    is_ground = True
    level: float = option(Number(0.01, 0.9999), default=0.95, compares=True)
    reference: Any = option(Reference(), default=None)

    def layers(self, ctx: MarkContext) -> list[Layer]:
        coordinates, dims = ctx.frame.coordinates, ctx.at.shape[1]
        if "log" in coordinates.kinds:
            raise HdgramError(
                "ellipse() needs linear axes. Take logarithms with normalize('log1p')."
            )
        if isinstance(coordinates, Touring) and (coordinates.sage or coordinates.eye):
            raise HdgramError(
                "ellipse() needs a linear view, which sage and stereo are not. Use hull()."
            )
        gaussians, what = _mixture(ctx), "each mixture component"
        if self.reference is not None:
            if not ctx.shows_features:
                raise HdgramError(
                    "ellipse(reference=…) is drawn among all the features. Drop xy()."
                )
            usual = reference_gaussian(self.reference, ctx.panel.run)
            gaussians, what = [(framed(ctx, usual), Paint(None))], "the reference"
        elif gaussians is None:
            groups = [(ctx.at[own], paint) for own, paint in ctx.color_groups()]
            gaussians = [(Gaussian.of(x), paint) for x, paint in groups if len(x) > dims + 1]
            what = "new rows from Gaussian groups"
            if len(gaussians) < len(groups):
                ctx.panel.note(Caveat(f"no ellipse for groups of under {dims + 2} rows"))
        parts = [ellipsoid(*each, self.level) for each in gaussians]
        where = "" if dims == 2 else f" in {dims}-D"
        ctx.panel.note(f"ellipses hold {percent(self.level)} of {what}{where}")
        return [Layer("ellipsoid", stacked(parts, dims), ctx.panel.ink(), 0.1, 1.4, reaches=True)]


def ellipsoid(gaussian: Gaussian, paint: Paint, level: float) -> Rows:
    """The centre, and the tip of each semi-axis."""
    mean, (variances, axes) = gaussian.mean, np.linalg.eigh(gaussian.covariance)
    semi_axes = (axes * np.sqrt(np.maximum(variances, 0) * gaussian.squared_radius(level))).T
    return paint.rows(
        np.tile(mean, (len(mean), 1)), to=mean + semi_axes, path=np.zeros(len(mean), int)
    )


def _mixture(ctx: MarkContext) -> list[tuple[Gaussian, Paint]] | None:
    """The fitted components, if the colours are a mixture's clusters in the space being drawn."""
    panel = ctx.panel
    color = panel.channels.get("color")
    column = panel.run.context.color
    mixture = panel.run.extra(f"mixture {column}") if isinstance(column, str) else None
    if color is None or not mixture or not color.scale.labels:
        return None
    features, means, covariances = mixture
    if features is not panel.table.features or not ctx.shows_features:
        return None
    return [
        (framed(ctx, Gaussian(means[k], covariances[k])), Paint(color.scale, code))
        for k in range(len(means))
        for code, label in enumerate(color.scale.labels)
        if label == str(k + 1)
    ]


def framed(ctx: MarkContext, gaussian: Gaussian) -> Gaussian:
    """A Gaussian in the features' units, in the coordinate system's own."""
    scale = np.broadcast_to(ctx.frame.radius, len(gaussian.mean))
    mean = ctx.frame.inside(gaussian.mean[None])[0]
    return Gaussian(mean, gaussian.covariance / np.outer(scale, scale), gaussian.rows)
