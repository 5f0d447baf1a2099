"""Verbs that look at the features themselves."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from hdgram.spec.base import Columns, Compare, Verbs


class DimensionVerbs(Verbs):
    def dimensions(self) -> Self:
        """Turn the table over: one row per feature, with its statistics and its `feature_info`.

        Every verb works on the result. Filtered, it names features wherever names are taken.

        >>> skewed = hd(datasets.wine()).dimensions().filter("skew > 1")
        >>> hd(datasets.wine(), features=skewed).fit().features
        ('malic_acid', 'magnesium')
        """
        return self._then("dimensions", locals())

    def factors(
        self,
        groups: Compare[int | str | Mapping[str, Any]],
        method: Compare[Literal["pca", "mds", "medoid", "model", "cfa"]] = "pca",
        dims: int = 1,
        keep: bool = False,
        *,
        only: Any = None,
    ) -> Self:
        """Replace each group of features by a factor named after it. With `keep`, add the factors.

        `groups` maps names to features, names a column of `feature_info`, or is a number of groups
        to find by clustering correlations. `only` limits the features that may join a group.
        `medoid` picks the most central member. `model` reads the members' average quantile
        function at each row's mean rank. `cfa` fits one confirmatory model of all the groups:
        `quality()` then has its fit, and `fit().loadings` its standardised loadings.

        >>> chart = hd(datasets.wine()).normalize().factors(4).dimensions().xy("skew", "sd")
        """
        return self._then("factors", locals())

    def profile(self, factors: Columns | None = None) -> Self:
        """Set each factor's statistics against those of its members.

        >>> chart = hd(datasets.wine()).normalize().factors(3).profile()
        """
        return self._then("profile", locals())

    def correlations(self, against: Any = None) -> Self:
        """Draw the features' correlations, clustered, with each other or `against` others.

        >>> chart = hd(datasets.wine()).correlations()
        """
        return self._then("correlations", locals())

    def dual(self, features: Any = None) -> Self:
        """Draw the items beside the features. A brush on items shows how features change.

        The items are projected from `features`, or from all. In `widget()`, a brush on the
        features chooses those.

        >>> chart = hd(datasets.wine()).normalize().color("cultivar").dual()
        """
        return self._then("dual", locals())
