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
        method: Compare[Literal["kmeans", "gmm", "hdbscan", "agglomerative", "spectral", "leiden"]]
        | Any = "kmeans",
        k: Compare[int] | None = None,
        into: str = "cluster",
        *,
        covariance: Compare[Literal["full", "tied", "diag", "spherical", "VEE"]] | None = None,
        min_size: Compare[int] | None = None,
        resolution: Compare[float] | None = None,
        n_neighbors: Compare[int] | None = None,
        metric: Compare[Metric] | None = None,
        **options: Any,
    ) -> Self:
        """Add a categorical label: "1" for the largest cluster, then "2", and so on.

        Without `k`, it is chosen by BIC for `gmm`, and else by silhouette: up to 12, and on to 300
        while the score rises. `gmm` takes a `covariance` type, where `VEE` gives all clusters one
        shape and direction, at any size. `hdbscan` takes a `min_size`, and labels the rest "noise".
        `leiden` finds communities among each row's `n_neighbors` (15) under `metric`, and more of
        them at a higher `resolution` (1). Any scikit-learn estimator with `fit_predict` serves too.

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

        >>> hd(datasets.iris()).neighbors(1).collect()["neighbors"][0].to_list()
        [17]
        """
        return self._then("neighbors", locals())

    def markers(self, by: Any, n: int = 5) -> Self:
        """Replace the table by the `n` features that most set each group of `by` apart.

        They are ranked by `auc`: the chance that a row of the group has a higher value than a row
        outside it. `difference` is that of the means, and `nonzero` a share of the group's rows.
        It looks past `select`, `reduce` and `align` to all the features, as they were normalised.

        >>> hd(datasets.iris()).reduce().markers("species", 1).collect()["dimension"].to_list()
        ['sepal_width', 'sepal_length', 'petal_length']
        """
        return self._then("markers", locals())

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
        probability of each class replaces the features. A classifier that has probabilities also
        adds `confidence`: that of the row's own label, which is lowest where labels are wrong.

        >>> chart = hd(datasets.iris()).predict("lda", "species").color(["species", "predicted"])
        """
        return self._then("predict", locals())

    def vectorize(
        self,
        column: str,
        method: Compare[Literal["count", "tfidf", "lda", "nmf", "embed"]] = "tfidf",
        *,
        dims: Compare[int] | None = None,
        max_words: Compare[int] = 10_000,
        stop_words: bool | Sequence[str] = True,
        model: Compare[str] | None = None,
    ) -> Self:
        """Replace the features by the words of a text column, or by `dims` topics (10 by default).

        A topic is named after its top words, and `fit().topics` lists more. Web addresses are
        dropped, as are English `stop_words` unless that is False or a list of your own.
        `embed` runs a sentence `model`: a folder or a Hugging Face name with an ONNX export, by
        default all-MiniLM-L6-v2. It needs the extra `text`.

        >>> hd({"text": ["red wine", "white wine"]}).vectorize("text", "count").collect().columns
        ['text', 'red', 'white', 'wine']
        """
        return self._then("vectorize", locals())
