"""`ellipse`: Gaussian outlines, as the true shadows of their ellipsoids."""

from typing import Any

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.records.kinds import Number
from hdgram.records.record import option
from hdgram.scene.coordinates import Touring
from hdgram.scene.marks.mark import Mark, stacked
from hdgram.scene.model import Layer, Rows
from hdgram.scene.reference import Reference, reference_gaussian
from hdgram.scene.scales import Encoded
from hdgram.scene.sheet import Paint, Sheet


class Ellipse(Mark):
    verb = "ellipse"
    is_ground = True
    level: float = option(Number(0.01, 0.9999), default=0.95, compares=True)
    reference: Any = option(Reference(), default=None)

    def layers(self, sheet: Sheet) -> list[Layer]:
        coordinates, dims = sheet.frame.coordinates, sheet.at.shape[1]
        if "log" in (coordinates.x.kind, coordinates.y.kind):
            raise HdgramError(
                "ellipse() needs linear axes. Take logarithms with normalize('log1p')."
            )
        if isinstance(coordinates, Touring) and (coordinates.sage or coordinates.eye):
            raise HdgramError(
                "ellipse() needs a linear view, which sage and stereo are not. Use hull()."
            )
        gaussians, what = _mixture(sheet), "mixture components"
        if self.reference is not None:
            if not sheet.shows_features:
                raise HdgramError(
                    "ellipse(reference=…) is drawn among all the features. Drop xy()."
                )
            gaussians, what = (
                [_framed(sheet, *reference_gaussian(self.reference, sheet.panel.run), None)],
                "the reference",
            )
        elif gaussians is None:
            groups = ((sheet.at[own], paint) for own, paint in sheet.color_groups())
            gaussians = [(x.mean(axis=0), np.cov(x.T), paint) for x, paint in groups if len(x) > 2]
            what = "a Gaussian"
        parts = [ellipsoid(*gaussian, self.level) for gaussian in gaussians]
        where = "" if dims == 2 else f" in {dims}-D"
        sheet.panel.note(f"ellipses hold {self.level:.0%} of {what}{where}")
        return [Layer("ellipsoid", stacked(parts, dims), sheet.panel.ink(), 0.1, 1.4, reaches=True)]


def ellipsoid(mean: Array, covariance: Array, paint: Paint, level: float) -> Rows:
    """The centre, and the tip of each semi-axis."""
    from scipy.special import chdtri

    variances, axes = np.linalg.eigh(covariance)
    semi_axes = (axes * np.sqrt(np.maximum(variances, 0) * chdtri(len(mean), 1 - level))).T
    return paint.rows(
        np.tile(mean, (len(mean), 1)), to=mean + semi_axes, path=np.zeros(len(mean), int)
    )


def _mixture(sheet: Sheet) -> list[tuple[Array, Array, Paint]] | None:
    """The fitted components, if the colours are a mixture's clusters in the space being drawn."""
    panel = sheet.panel
    color = panel.channels.get("color")
    column = panel.run.context.color
    mixture = panel.run.extra(f"mixture {column}") if isinstance(column, str) else None
    if color is None or not mixture or not color.scale.labels:
        return None
    features, means, covariances = mixture
    if features is not panel.table.features or not sheet.shows_features:
        return None
    return [
        _framed(sheet, means[k], covariances[k], Encoded(color.scale, np.array([code])))
        for k in range(len(means))
        for code, label in enumerate(color.scale.labels)
        if label == str(k + 1)
    ]


def _framed(
    sheet: Sheet, mean: Array, covariance: Array, color: Encoded | None
) -> tuple[Array, Array, Paint]:
    """A Gaussian in the features' units, in the coordinate system's own."""
    scale = np.broadcast_to(sheet.frame.radius, len(mean))
    return sheet.frame.inside(mean[None])[0], covariance / np.outer(scale, scale), Paint(color)
