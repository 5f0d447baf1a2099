"""Verbs that add what a model says of each row."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from hdgram.spec.base import Columns, Compare, Verbs
from hdgram.spec.steps import Metric

Predictor = Literal[
    "lda",
    "qda",
    "logistic",
    "naive_bayes",
    "linear",
    "ridge",
    "tree",
    "forest",
    "knn",
    "svm",
    "mlp",
]


class ModelVerbs(Verbs):
    def cluster(
        self,
        method: Compare[Literal["kmeans", "gmm", "hdbscan", "agglomerative", "spectral"]]
        | Any = "kmeans",
        k: Compare[int] | None = None,
        into: str = "cluster",
        *,
        covariance: Compare[Literal["full", "tied", "diag", "spherical"]] | None = None,
        min_size: Compare[int] | None = None,
        **options: Any,
    ) -> Self:
        """Add a categorical label: "1" for the largest cluster, then "2", and so on.

        Without `k`, it is chosen by BIC for `gmm`, and else by silhouette: up to 12, and on to 300
        while the score rises. `gmm` takes a `covariance` type. `hdbscan` takes a `min_size`, and
        labels the rest "noise". Any scikit-learn estimator with `fit_predict` serves too.

        >>> chart = hd(datasets.iris()).cluster("gmm", 3).color("cluster").shape("species")
        """
        return self._then("cluster", locals())

    def outliers(
        self,
        method: Compare[Literal["mahalanobis", "lof"]] | Any = "mahalanobis",
        into: str = "outlier",
        *,
        n_neighbors: Compare[int] | None = None,
        **options: Any,
    ) -> Self:
        """Add a score that is high for unusual rows, by a named method or a scikit-learn detector.

        >>> chart = hd(datasets.iris()).outliers().color("outlier")
        """
        return self._then("outliers", locals())

    def neighbors(self, k: int = 10, *, metric: Metric = "euclidean") -> Self:
        """Add the list column `neighbors`: the numbers of each row's `k` nearest rows, in order.

        They are found in the features as they are at this point, so put it before `reduce`. In a
        page, a click on a row then marks and lists them, which shows where the map lies.

        >>> hd(datasets.iris()).neighbors(3).collect()["neighbors"][0].to_list()
        [17, 4, 39]
        """
        return self._then("neighbors", locals())

    def predict(
        self,
        model: Compare[Predictor] | Any,
        target: Any,
        into: str = "predicted",
        *,
        probabilities: bool = False,
        folds: int = 5,
        by: Columns | None = None,
    ) -> Self:
        """Add cross-validated predictions of `target`. Groups of `by` are held out whole.

        `by` defaults to a key such as `subject`, if its rows recur and share one target.
        `model` is a scikit-learn estimator, or one of `lda`, `qda`, `logistic`, `naive_bayes`,
        `linear`, `ridge`, `tree`, `forest`, `knn`, `svm` and `mlp`. With `probabilities`, the
        probability of each class replaces the features.

        >>> chart = hd(datasets.iris()).predict("lda", "species").color(["species", "predicted"])
        """
        return self._then("predict", locals())

    def vectorize(
        self,
        column: str,
        method: Compare[Literal["count", "tfidf", "lda", "nmf"]] = "tfidf",
        *,
        dims: Compare[int] | None = None,
        max_words: Compare[int] = 10_000,
        stop_words: bool | Sequence[str] = True,
    ) -> Self:
        """Replace the features by the words of a text column, or by `dims` topics (10 by default).

        A topic is named after its top words, and `fit().topics` lists more. Web addresses are
        dropped, as are English `stop_words` unless that is False or a list of your own.

        >>> hd({"text": ["red wine", "white wine"]}).vectorize("text", "count").collect().columns
        ['text', 'red', 'white', 'wine']
        """
        return self._then("vectorize", locals())
