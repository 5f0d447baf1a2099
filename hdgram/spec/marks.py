"""Verbs that add marks. Marks layer in the order written."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Literal, Self

from hdgram.spec.base import Columns, Compare, Verbs
from hdgram.spec.models import Predictor
from hdgram.spec.steps import Reducer


class MarkVerbs(Verbs):
    def points(
        self, *, size: float | None = None, color: str | None = None, opacity: float | None = None
    ) -> Self:
        """Draw each row as a point. This is the default, unless `lines` or `swarm` draws them.

        >>> chart = hd(datasets.iris()).points(size=20, color="gray")
        """
        return self._then("points", locals())

    def lines(
        self,
        by: Columns | None = None,
        on: Columns | None = None,
        *,
        dash: str | None = None,
        width: float | None = None,
        color: str | None = None,
        opacity: float | None = None,
    ) -> Self:
        """Join each group of `by` in the order of `on`. A row with no position breaks a line.

        `dash` is a column, or `"dashed"`, `"dotted"` or `"dashdot"`.

        >>> chart = hd(datasets.subjects()).lines(by="subject", dash="group").color("time")
        """
        return self._then("lines", locals())

    def violin(self, *, bandwidth: Compare[float] = 1) -> Self:
        """Draw the density of each category's values, and their median. Colours stand side by side.

        >>> chart = hd(datasets.iris()).xy("species", "sepal_width").color("species").violin()
        """
        return self._then("violin", locals())

    def swarm(
        self, *, size: float | None = None, color: str | None = None, opacity: float | None = None
    ) -> Self:
        """Spread points across a categorical axis so that none hides another.

        >>> chart = hd(datasets.iris()).xy("species", "sepal_width").swarm()
        """
        return self._then("swarm", locals())

    def density(
        self,
        kind: Compare[Literal["smooth", "histogram"]] = "smooth",
        *,
        bandwidth: Compare[float] = 1,
        levels: Sequence[float] = (0.3, 0.6, 0.9),
        bins: Compare[int] = 30,
    ) -> Self:
        """Show where each colour's rows lie: a curve or histogram in 1-D, and contours in 2-D.

        Each contour holds one of `levels` of the rows. `bandwidth` multiplies Scott's rule.

        >>> chart = hd(datasets.iris()).color("species").density()
        """
        return self._then("density", locals())

    def hull(self, *, opacity: float = 0.12) -> Self:
        """Outline each colour's rows with their convex hull.

        >>> chart = hd(datasets.iris()).color("species").hull()
        """
        return self._then("hull", locals())

    def ellipse(self, level: Compare[float] = 0.95, *, reference: Any = None) -> Self:
        """Outline where `level` of each colour's new rows would fall, if they are Gaussian.

        In a cube or a tour it is the shadow of the whole ellipsoid. If the colours are the
        clusters of `cluster("gmm")`, the mixture's components are drawn. A `reference`, which is
        a table or a mean and a covariance, is drawn instead of either.

        >>> chart = hd(datasets.iris()).color("species").ellipse()
        """
        return self._then("ellipse", locals())

    def edges(self, pairs: Any = None, *, color: str | None = None, width: float = 1) -> Self:
        """Join pairs of input row numbers: by default, the closest pairs in the original features.

        >>> chart = hd(shapes.cube(4)).reduce(dims=3).edges()
        """
        return self._then("edges", locals())

    def axes(
        self,
        columns: Columns | int | None = None,
        n: int | None = None,
        *,
        subject: str | None = None,
    ) -> Self:
        """Draw the `n` strongest loadings as arrows, or fit `columns` as arrows on any map.

        `axes(5)` is short for `axes(n=5)`, and the default is 8. Loadings follow
        `xy("dim1", "dim3")`, and a tour of the features shows the principal axes. After `ca`, `mca`
        or `famd`, the 20 columns or categories that add most to the map are points among the rows.

        A fitted arrow points where its column rises fastest, and is as long as its correlation. Its
        r² and permutation p go in the caption and `quality()`, and it is dashed if p > 0.05.
        `subject` is as in `test`.

        >>> chart = hd(datasets.wine()).normalize().color("cultivar").axes(5)
        >>> chart = hd(datasets.wine()).reduce("tsne").axes(["alcohol", "hue"])
        """
        if isinstance(columns, Real):
            columns, n = None, columns
        return self._then("axes", locals())

    def trend(
        self,
        method: Compare[Literal["linear", "lowess"]] = "linear",
        *,
        span: Compare[float] = 0.5,
        pooled: Compare[bool] = False,
    ) -> Self:
        """Fit each colour's rows with a straight line and give its r, or with a robust LOWESS.

        With `pooled`, one line goes through the rows of all colours.

        >>> chart = hd(datasets.iris()).xy("petal_length", "petal_width").trend()
        """
        return self._then("trend", locals())

    def image(self, shape: Sequence[int] | None = None, *, size: float = 20) -> Self:
        """Draw rows as pictures of their original features, as many as fit without overlap.

        `shape` is (height, width) or (height, width, 3), and square by default.

        >>> chart = hd(datasets.digits()).reduce("tsne").color("digit").image((8, 8))
        """
        return self._then("image", locals())

    def boundary(self, classifier: Compare[Predictor] | Any, target: Any = None) -> Self:
        """Shade where a classifier predicts each class: on two features, or in a tour's slice.

        `classifier` is a scikit-learn estimator, or a name as in `predict`. `target` is the
        colour column unless it is given.

        >>> petals = hd(datasets.iris()).xy("petal_length", "petal_width")
        >>> chart = petals.boundary(["lda", "tree"], "species")
        """
        return self._then("boundary", locals())

    def model(self, embedding: Compare[Reducer] | Any, *, bins: Compare[int] | None = None) -> Self:
        """Draw a 2-D embedding as a wireframe among the rows, and report its error.

        `embedding` is a spec of the same rows, or a method of `reduce`. A linear one is a plane.
        Any other is a mesh of hexagons, `bins` across, each at the mean of its rows.

        >>> iris = hd(datasets.iris()).color("species")
        >>> chart = iris.tour().model(iris.reduce("tsne"))
        """
        return self._then("model", locals())
