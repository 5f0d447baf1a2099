"""A base class for the methods of each step."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from hdgram.errors import HdgramError, counted
from hdgram.methods.arrays import Array, Matrix, dense, is_sparse
from hdgram.methods.batches import map_chunks
from hdgram.methods.method import Method, ScoringMethod, Tags, Weighing
from hdgram.records.kinds import Choice, Either, Function, Whole
from hdgram.records.record import option

METRICS = (
    "euclidean", "cosine", "correlation", "manhattan", "hamming", "jaccard",
    "jensenshannon", "js_divergence", "braycurtis", "gower", "precomputed",
)  # fmt: skip
METRIC = option(Either(Choice(*METRICS), Function()), default="euclidean", compares=True)
COUNT_MATCHES = ("hamming", "jaccard")
#: These compare each two rows on what is known of both, and so need no imputing.
TAKE_GAPS = (*COUNT_MATCHES, "gower", "precomputed")
NOISE = -1


def iterations(default: int | None) -> Any:
    return option(Whole(1, 100_000), default=default, compares=True)


class Imputer(Method):
    """`transform` gives the rows with their gaps, which are NaN, filled."""

    verb = "impute"
    tags = Tags(gaps=True)

    def validated(self, x: Matrix, result: Matrix) -> Matrix:
        if self.is_trusted:
            return result
        self._require(result.shape == x.shape, "changed the number of features.")
        result = np.where(np.isnan(x := dense(x)), dense(result), x)
        self._require(np.isfinite(result).all(), "left gaps, or values that are not finite.")
        return result


class Scaler(Method):
    """`transform` gives the same columns on another scale."""

    verb = "normalize"
    #: For one whose label is a noun.
    _effect = ""
    #: If it chose another scaler for each column, their names.
    choices_: tuple[str, ...] = ()
    #: Whether each row sums to one afterwards.
    makes_shares = False

    @property
    def effect(self) -> str:
        """What follows "features were" in a caption."""
        return self._effect or (self.label if self.is_trusted else f"transformed by {self.label}")

    def validated(self, x: Matrix, result: Matrix) -> Matrix:
        if not self.is_trusted:
            fits = self.tags.rotates or result.shape == x.shape
            self._require(fits, "changed the number of features. Give it to reduce().")
            before, after = (
                np.sum(~np.isfinite(m.data if is_sparse(m) else m)) for m in (x, result)
            )
            self._require(
                before == after, "made or filled gaps, or gave values that are not finite."
            )
        return result


class Reducer(Method):
    """`transform` gives `dims` columns."""

    verb = "reduce"
    #: What its axes are called, if not by its label.
    axis: ClassVar[str] = ""
    #: What becomes of distances that a table lacks.
    missing_pairs: ClassVar[str] = "estimated from the others"
    #: What becomes of gaps, if it takes them, and what its axes hold shares of.
    gaps_become: ClassVar[str] = ""
    spread: ClassVar[str] = "variance"
    #: If not, numbers are first made categories.
    takes_numbers: ClassVar[bool] = True
    max_dims: ClassVar[int | None] = None
    dims: Any = 2
    #: How rows are compared, and whether the map keeps only the order of their distances.
    metric: Any = "euclidean"
    ordinal = False
    #: Whether the result is only to be judged, so that nearly equal components may be mixed.
    rough = False
    #: If it is supervised: each row's class or −1, and its subject, if those recur.
    classes: Any = None
    subjects: Any = None
    #: What it says of its own result, such as how it fares on rows that it did not see.
    verdict_ = ""
    #: If it has eigenvalues of its own for a scree plot, the first `dims` of them.
    eigenvalues_: Any = None

    def __post_init__(self) -> None:
        if self.max_dims and self.dims > self.max_dims:
            raise HdgramError(
                f"reduce({self.name!r}) makes 1 to {self.max_dims} dimensions, "
                f"not dims={self.dims}."
            )
        if self.metric in TAKE_GAPS:
            is_mixed = self.metric == "gower"
            self.tags = replace(self.tags, gaps=True, weighing=Weighing.NONE, categories=is_mixed)
        elif self.metric not in ("euclidean", "manhattan"):
            self.tags = replace(self.tags, weighing=Weighing.AS_GIVEN)

    def validated(self, x: Matrix, result: Matrix) -> Array:
        is_as_asked = self.dims in (None, result.shape[1]) or self.is_trusted
        self._require(is_as_asked, f"gave {result.shape[1]} dimensions, not dims={self.dims}.")
        advice = "Check that the rows differ and the features vary."
        self._require(
            np.isfinite(result := dense(result)).all(), f"gave values that are not finite. {advice}"
        )
        return result

    def require_components(self, rows: int, features: int) -> None:
        if (self.dims or 0) > (most := min(rows, features)):
            raise HdgramError(
                f"{self.label} cannot take {self.dims} components from {rows:,} × {features:,} "
                f"values (rows × features). Set dims to at most {most}, or bring more of them."
            )


class Projection(Reducer):
    """A reducer whose `fit` need only set `mean_` and `components_`."""

    tags = Tags(linear=True, units=True)
    mean_: Array
    #: (features, dims): what gives the scores, where the components are not orthonormal.
    weights_: Array | None = None

    def transform(self, x: Matrix) -> Array:
        weights = self.components_.T if self.weights_ is None else self.weights_
        self._require(len(weights) == x.shape[1], "needs components_ of shape (dims, features).")
        if is_sparse(x):
            return x @ weights.astype(x.dtype) - self.mean_ @ weights
        return map_chunks(lambda rows: (rows - self.mean_) @ weights, x, weights.shape[1])

    def inverse_transform(self, x: Array) -> Array:
        back = np.linalg.pinv(self.components_.T) if self.weights_ is None else self.components_
        return x @ back + self.mean_


class Detector(ScoringMethod):
    """Gives each row a score, which is high for an outlier."""

    verb = "outliers"

    @abstractmethod
    def fit_predict(self, x: Array) -> Array: ...

    @abstractmethod
    def predict(self, x: Array) -> Array: ...

    def fit_transform(self, x: Array) -> Array:
        return np.asarray(self.fit_predict(x), float)[:, None]

    def transform(self, x: Array) -> Array:
        return np.asarray(self.predict(x), float)[:, None]


class Clusterer(ScoringMethod):
    """Gives each row a whole number, or −1 for noise. They are numbered again by size."""

    verb = "cluster"

    @abstractmethod
    def fit_predict(self, x: Array) -> Array: ...

    def predict(self, x: Array) -> Array:
        """The label of the nearest fitted row, unless the method knows better."""
        from sklearn.metrics import pairwise_distances_argmin

        rows, labels = self._known
        origin = 0 if is_sparse(rows) else rows[0]
        return labels[pairwise_distances_argmin(x - origin, rows - origin)]

    @property
    def keeps_rows(self) -> bool:
        return type(self).predict is Clusterer.predict

    def gaussians(self) -> tuple[Array, Array] | None:
        """If it is a mixture, the means and the full covariances, by its own labels."""
        return None

    def fit_transform(self, x: Array) -> Array:
        found = np.asarray(self.fit_predict(x))
        is_whole = (
            found.shape == x.shape[:1] and found.dtype.kind in "biuf" and not (found % 1).any()
        )
        self._require(is_whole, "must give a whole number for each row.")
        self._known = (x if self.keeps_rows else x[:0]), found
        own, first, sizes = np.unique(found[found != NOISE], return_index=True, return_counts=True)
        #: The method's own label for each cluster, the largest first.
        self.order_ = own[np.lexsort((first, -sizes))]
        if noise := int((found == NOISE).sum()):
            self.details_ += (f"{counted(noise, 'row')} left as noise",)
        return self._renumbered(found)

    def transform(self, x: Array) -> Array:
        return self._renumbered(np.asarray(self.predict(x)))

    def measures(self) -> dict[str, float]:
        return {"clusters": len(self.order_)}

    def _renumbered(self, found: Array) -> Array:
        labels = np.full((len(found), 1), float(NOISE))
        for label, own in enumerate(self.order_):
            labels[found == own] = label
        return labels
