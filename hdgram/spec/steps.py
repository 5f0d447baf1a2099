"""Verbs that turn a table into a table."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

import polars as pl

from hdgram.spec.base import Columns, Compare, Verbs

Imputer = Literal[
    "auto", "gaussian", "ppca", "knn", "iterative", "mean", "median", "mode", "linear"
]
Scaler = Literal[
    "zscore", "unit", "robust", "center", "sphere", "sum", "log1p", "counts", "hellinger", "clr",
    "auto", "none",
]  # fmt: skip
Reducer = Literal[
    "pca", "ppca", "ica", "fa", "nmf", "kernel_pca", "sparse_pca", "isomap", "lle", "spectral",
    "mds", "classical_mds", "tsne", "umap", "pursuit", "ca", "mca", "famd",
]  # fmt: skip
Index = Literal["holes", "cmass", "skewness", "lda", "pda", "dcor", "splines", "stringy"]
Metric = Literal[
    "euclidean", "cosine", "correlation", "manhattan", "hamming", "jaccard", "jensenshannon",
    "js_divergence", "braycurtis", "gower", "precomputed",
]  # fmt: skip


class StepVerbs(Verbs):
    def filter(self, expr: str | pl.Expr) -> Self:
        """Keep the rows where a SQL condition or a Polars expression is true.

        >>> hd(datasets.iris()).filter("species != 'setosa' AND petal_length > 5").collect().height
        42
        """
        return self._then("filter", locals())

    def with_columns(self, /, **exprs: str | pl.Expr) -> Self:
        """Add metadata from SQL strings or Polars expressions. A feature's own name changes it.

        >>> chart = hd(datasets.iris()).with_columns(ratio="petal_length / petal_width")
        """
        return self._then("with_columns", locals())

    def sample(self, n: Compare[int]) -> Self:
        """Keep `n` rows, drawn by the spec's seed, in their order.

        >>> hd(datasets.digits()).sample(500).collect().height
        500
        """
        return self._then("sample", locals())

    def impute(
        self,
        method: Compare[Imputer] | Any = "auto",
        by: Columns | None = None,
        *,
        on: Columns | None = None,
        dims: Compare[int] | None = None,
        n_neighbors: Compare[int] | None = None,
        **options: Any,
    ) -> Self:
        """Fill gaps, from all rows or within each group of `by`. Observed cells never change.

        `auto` is `gaussian` (EM with a shrunk covariance), or `ppca` (of `dims` factors) for wide
        data. `linear` interpolates along `on`, and alone fills rows that have no value at all.
        Gaps in one-hot encoded columns take the commonest category. Afterwards,
        `color("imputed")` shows the share of each row that was filled.

        >>> chart = hd(datasets.subjects()).impute(by="subject").color("imputed")
        """
        return self._then("impute", locals())

    def normalize(
        self,
        method: Compare[Scaler | Mapping[str, Scaler]] | Any = "zscore",
        by: Columns | None = None,
        over: Compare[Literal["columns", "rows"]] = "columns",
        *,
        total: Compare[float] | None = None,
        **options: Any,
    ) -> Self:
        """Put each feature, or with `over="rows"` each row, on a common scale.

        `zscore` divides by the standard deviation with divisor n − 1. `robust` uses the median
        and IQR. `sphere` also removes correlations. `auto` takes `unit` for features with at most
        10 values, `robust` for those with over 5% outliers, and `zscore` for the rest. A mapping
        gives columns a method each, and leaves the others alone. `none` keeps the units, where
        hdgram would z-score features of very different spread. `sum` scales to a `total` of 1.
        `counts` scales each row to a `total`, by default their median, and takes log(1 + x).
        `hellinger` takes the root of each value's share of its row. `clr` takes logs less their
        mean in the row, with half the table's least value above zero in place of a zero.

        >>> chart = hd(datasets.wine()).normalize(["unit", "robust"]).color("cultivar")
        """
        return self._then("normalize", locals())

    def select(
        self,
        features: Any = None,
        *,
        top: Compare[int] | None = None,
        rank: Compare[Literal["variance", "dispersion"]] = "variance",
    ) -> Self:
        """Keep the named features, or the `top` so many. The others can still colour the chart.

        `dispersion` is a feature's variance less that of features with a like mean. It suits
        counts, whose variance rises with their mean.

        >>> hd(datasets.iris()).select(top=1).collect().columns
        ['species', 'petal_length']
        """
        return self._then("select", locals())

    def onehot(self, *columns: str) -> Self:
        """Add one feature per category of the named columns, or of every unclaimed one.

        >>> hd(datasets.iris()).onehot("species").to_numpy().shape
        (150, 7)
        """
        return self._then("onehot", locals())

    def reduce(
        self,
        method: Compare[Reducer] | Any = None,
        dims: Compare[int] | None = None,
        by: Columns | None = None,
        *,
        metric: Compare[Metric | Callable[[Any, Any], float]] | None = None,
        perplexity: Compare[float] | None = None,
        exaggeration: Compare[float] | None = None,
        init: Compare[Literal["pca", "random"]] | None = None,
        max_iter: Compare[int] | None = None,
        n_neighbors: Compare[int] | None = None,
        min_dist: Compare[float] | None = None,
        ordinal: Compare[bool] | None = None,
        rotation: Compare[Literal["varimax", "quartimax", "oblimin", "promax"]] | None = None,
        kernel: Compare[Literal["rbf", "poly", "cosine", "linear"]] | None = None,
        gamma: Compare[float] | None = None,
        alpha: Compare[float] | None = None,
        index: Compare[Index | Callable[[Any], float]] | None = None,
        target: Any = None,
        penalty: Compare[float] | None = None,
        **options: Any,
    ) -> Self:
        """Replace the features by `dim1`, `dim2`, ...: two of them unless `dims` says otherwise.

        `method` is `pca` by default, or for a table of distances `classical_mds`. It may be any
        scikit-learn transformer, which keeps its own number of components unless `dims` is given.
        With `by`, each group is reduced apart.
        - `tsne`: `perplexity` (30, or less for few rows), `exaggeration` (1), `init`, `max_iter`
          (300 steps after the early ones) and `metric`.
        - `mds`: `metric`, `ordinal` (keep only the order of distances) and `max_iter`.
        - `classical_mds`: `metric`. `lle`: `n_neighbors`. `isomap` and `spectral`: both.
        - `umap`: `metric`, `n_neighbors`, `min_dist` and `max_iter`.
        - `ca` is for counts, `mca` for categories and `famd` for both numbers and categories. The
          last two, and `metric="gower"`, take the text columns that nothing else claims.
        - `fa`: `rotation`. `kernel_pca`: `kernel` and `gamma`. `sparse_pca`: `alpha`.
        - `pursuit`: `index`, `target` and `penalty`, as in a guided `tour`.

        Afterwards, `color("distortion")` shows the share of its 10 neighbours that each row lost.

        >>> chart = hd(datasets.digits()).reduce(["pca", "tsne"]).color("digit")
        """
        return self._then("reduce", locals())

    def simplex(self) -> Self:
        """Place rows that sum to one in a simplex: a triangle for three parts, a tour for more.

        >>> chart = hd(datasets.iris()).predict("lda", "species", probabilities=True).simplex()
        """
        return self._then("simplex", locals())

    def align(
        self,
        by: Columns | None = None,
        on: Columns | None = None,
        method: Compare[Literal["hyper", "srm", "procrustes", "harmony"]] = "hyper",
        to: Any = None,
        shrink: Compare[float | Literal["auto"]] = "auto",
        *,
        dims: Compare[int] | None = None,
        scale: Compare[bool] = False,
        reflect: Compare[bool] = True,
    ) -> Self:
        """Shift and turn each group of `by` into a common space, pairing rows by `on`.

        `hyper` aligns to the groups' mean. `shrink` holds its rotations back, and 0 is the
        classical method. `auto` rotates only if a test finds that the groups share a path, and
        then chooses by held-out rows. `srm` keeps `dims` shared dimensions (up to 100 by default):
        principal axes if up to three, and else even mixtures of them. `procrustes` aligns onto the
        group `to`, and may `reflect`, and `scale` to the least-squares size. `harmony` is for
        batches whose rows are not paired.

        >>> chart = hd(datasets.subjects()).align(by="subject").reduce().lines().color("group")
        """
        return self._then("align", locals())
