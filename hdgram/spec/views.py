"""Verbs that lay a chart out or set it moving."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from hdgram.scene.views.animate import Animate, Spin
from hdgram.scene.views.facet import Facet
from hdgram.scene.views.parallel import Parallel, Splom
from hdgram.scene.views.scree import Scree
from hdgram.spec.base import Columns, Compare, Verbs, verb


class ViewVerbs(Verbs):
    @verb
    def facet(
        self, column: Any, *, columns: int | None = None, order: Sequence[Any] | None = None
    ) -> Self:
        """Draw one plot per category, all on the same axes, `columns` to a row.

        >>> chart = hd(datasets.iris()).facet("species")
        """
        return self._then(Facet, locals())

    @verb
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
        return self._then(Animate, locals())

    @verb
    def spin(self, duration: float | None = None, *, turns: float = 1) -> Self:
        """Turn a cube `turns` times in `duration` seconds.

        >>> chart = hd(datasets.iris()).reduce(dims=3).color("species").spin()
        """
        return self._then(Spin, locals())

    @verb
    def parallel(self, *, scale: Compare[Literal["each", "shared"]] | None = None) -> Self:
        """Draw each row as a line across all features, on one scale if they are normalised.

        >>> chart = hd(datasets.iris()).color("species").parallel()
        """
        return self._then(Parallel, locals())

    @verb
    def scree(
        self, max_dims: int | None = None, *, measures: Sequence[str] | None = None, k: int = 10
    ) -> Self:
        """Draw the quality of the chain's last `reduce`, or of PCA, for 1 to `max_dims` dimensions.

        `measures` are `explained_variance` and those of `quality()`, over `k` neighbours.

        >>> chart = hd(datasets.digits()).scree()
        """
        return self._then(Scree, locals())

    @verb
    def splom(self) -> Self:
        """Draw every pair of features.

        >>> chart = hd(datasets.iris()).color("species").splom()
        """
        return self._then(Splom, locals())
