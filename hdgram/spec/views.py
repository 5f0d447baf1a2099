"""Verbs that lay a chart out, set it moving or put it to a test."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

from hdgram.spec.base import Columns, Compare, Verbs
from hdgram.spec.steps import Index

Measure = Literal[
    "explained_variance", "trustworthiness", "continuity", "knn_recall", "distance_correlation",
    "covariance_correlation", "stress", "eigenvalue",
]  # fmt: skip


class ViewVerbs(Verbs):
    def facet(
        self, column: Any, *, columns: int | None = None, order: Sequence[Any] | None = None
    ) -> Self:
        """Draw one plot per category, all on the same axes, `columns` to a row.

        >>> chart = hd(datasets.iris()).facet("species")
        """
        return self._then("facet", locals())

    def animate(
        self,
        on: Columns | None = None,
        by: Columns | None = None,
        tail: Compare[float] | None = None,
        trail: bool = False,
        duration: float | None = None,
    ) -> Self:
        """Play each group of `by` through the values of `on`, in `duration` seconds.

        A head moves along each path with a fading `tail` of that many steps, and `trail` keeps
        the whole past faintly. A still shows the whole paths. If `on` names a compared option,
        such as `"method"`, rows travel between those embeddings.

        >>> chart = hd(datasets.subjects()).align(by="subject").color("group").animate(tail=10)
        """
        return self._then("animate", locals())

    def spin(self, duration: float | None = None, *, turns: float = 1) -> Self:
        """Turn a cube `turns` times in `duration` seconds.

        >>> chart = hd(datasets.iris()).reduce(dims=3).color("species").spin()
        """
        return self._then("spin", locals())

    def parallel(self, *, scale: Compare[Literal["each", "shared"]] | None = None) -> Self:
        """Draw each row as a line across all features, on one scale if they are normalised.

        >>> chart = hd(datasets.iris()).color("species").parallel()
        """
        return self._then("parallel", locals())

    def heatmap(self, by: Any = None, features: Any = None, *, dots: bool = False) -> Self:
        """Draw z-scores of each row, or their means in each group of `by`, ordered by dendrograms.

        Of over 60 features it takes each group's top markers, or else the most variable, unless
        `features` names some. Like `markers`, it looks past `select`, `reduce` and `align`. With
        `dots`, size is the share of values that are not zero. Beside rows, `color` adds a strip.

        >>> chart = hd(datasets.wine()).heatmap("cultivar")
        """
        return self._then("heatmap", locals())

    def scree(
        self,
        max_dims: int | None = None,
        *,
        measures: Measure | Sequence[Measure] | None = None,
        k: int = 10,
    ) -> Self:
        """Draw the quality of the chain's last `reduce`, or of PCA, for 1 to `max_dims` dimensions.

        `measures` are `explained_variance` and those that `quality()` gives every map, over `k`
        neighbours. `"eigenvalue"` draws the eigenvalues against those of shuffled columns, and says
        how many components to keep (parallel analysis).

        >>> chart = hd(datasets.digits()).scree()
        >>> chart = hd(datasets.wine()).scree(measures="eigenvalue")
        """
        return self._then("scree", locals())

    def loadings(self, n: int = 10, *, components: Sequence[int] | None = None) -> Self:
        """Draw what the components of the last `reduce`, or of PCA, are made of.

        Bars rank the `n` features that contribute most to each of `components`, by default 1 and 2.
        A circle shows the features' correlations with the first two of those.

        >>> chart = hd(datasets.wine()).loadings()
        """
        return self._then("loadings", locals())

    def splom(self) -> Self:
        """Draw every pair of features.

        >>> chart = hd(datasets.iris()).color("species").splom()
        """
        return self._then("splom", locals())

    def crosstab(self, a: Any, b: Any) -> Self:
        """Count the rows under two labellings. A click on a cell marks its rows in other panels.

        >>> iris = hd(datasets.iris()).cluster(k=3)
        >>> chart = iris.color("species").tour() | iris.crosstab("species", "cluster")
        """
        return self._then("crosstab", locals())

    def tour(
        self,
        kind: Compare[
            Literal["grand", "little", "local", "radial", "planned", "guided", "anomaly"]
        ] = "grand",
        dims: int = 2,
        *,
        start: Any = None,
        variable: Compare[str] | None = None,
        path: Any = None,
        index: Compare[Index | Callable[[Any], float]] | None = None,
        target: Any = None,
        penalty: Compare[float] | None = None,
        reference: Any = None,
        interpolate: Compare[Literal["geodesic", "givens"]] | None = None,
        frames: int | None = None,
        duration: float | None = None,
        slice: Compare[bool | float] = False,
        anchor: Any = None,
        sage: Compare[bool | float] = False,
    ) -> Self:
        """Play a smooth sequence of true linear projections of all the features.

        - `grand` visits random planes, and `little` every set of features.
        - `local` rocks around `start`, and `radial` turns one `variable` out of it and back in.
          `start` is a (features, dims) array, and by default the principal components.
        - `planned` visits, or replays, the frames of `path`.
        - `guided` climbs an `index`: `holes` (the default), `cmass`, `skewness`, `dcor`,
          `splines`, `stringy`, a function of the view, or `lda` and `pda` (with a `penalty`),
          whose classes are `target` or the colour.
        - `anomaly` turns to the rows outside a `reference`: a table, or a mean and a covariance.

        `slice` dims the rows far from the plane through `anchor`: True, or the share of rows to
        keep. `sage` magnifies the crowded centre: True, or its strength. `dims=1` draws densities,
        dots with `points()`, or an image with `xy()`. `dims=3` draws a stereo pair. `parallel()`
        and `splom()` show any number.

        >>> wine = hd(datasets.wine()).normalize().color("cultivar")
        >>> chart = wine.tour("guided", index="lda").ellipse()
        """
        return self._then("tour", locals())

    def test(self, by: Any, *, subject: str | None = None, permutations: int = 999) -> Self:
        """Test whether the groups of `by` differ, by PERMANOVA, and whether they differ in spread.

        It tests the distances that the last `reduce` was given, and leaves the table as it is. The
        verdict goes in the caption, and the figures in `quality()`. A `subject` whose rows repeat
        is shuffled whole or, if its label varies, within itself. By default that is a key such as
        `subject` or `plot_id`. Labels that `cluster` made from the same features are refused.

        >>> chart = hd(datasets.iris()).color("species").test("species")
        >>> chart.quality()["r2", "p_value"].row(0)  # doctest: +ELLIPSIS
        (0.868..., 0.001)
        """
        return self._then("test", locals())

    def lineup(
        self,
        n: int = 9,
        *,
        null: Compare[Literal["gaussian", "permute"]] | None = None,
        subject: str | None = None,
        reveal: bool = False,
    ) -> Self:
        """Hide the chart among `n` − 1 charts of null data that went through the same chain.

        If you can pick it out, what you see is real at p = 1/n. The `gaussian` null keeps the
        covariance and drops the clusters. `permute` shuffles the colour, and is the default if that
        was not made from the features. `subject` is as in `test`. `reveal` marks the data's panel.

        >>> chart = hd(datasets.iris()).reduce().lineup(4)
        """
        return self._then("lineup", locals())

    def answer(self) -> int:
        """The number of the panel of `lineup` that shows the data.

        >>> hd(datasets.iris()).lineup().answer() in range(1, 10)
        True
        """
        from hdgram.scene.views.lineup import answer_to

        return self._plan.source.attempt(lambda: answer_to(self._plan))
