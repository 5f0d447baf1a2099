"""scikit-learn's estimators, under hdgram's seeds and errors."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, Matrix, dense, is_sparse
from hdgram.methods.bases import Clusterer, Detector, Imputer, Reducer, Scaler
from hdgram.methods.cluster.partition import CLUSTERS, in_full, require_distinct
from hdgram.methods.method import NOT_CONVERGED, ScoringMethod, Tags, Weighing
from hdgram.quiet import silenced
from hdgram.records.registry import is_built_in
from hdgram.records.wording import value_words


@contextmanager
def library_errors(label: str, *, is_users: bool = False) -> Iterator[list[str]]:
    """Around a call into another library, and nothing else: its refusal becomes an HdgramError.

    The warnings of a user's own estimator reach the user. Any others are only listed.
    """
    hushed: AbstractContextManager[list[str]] = nullcontext([]) if is_users else silenced()
    with hushed as heard:
        try:
            yield heard
        except (ValueError, TypeError, RuntimeError, ArithmeticError, IndexError) as error:
            raise HdgramError(f"{label} failed: {' '.join(str(error).split())}") from error


def guard_for(model: Any, given: Any, verb: str) -> Callable[[], AbstractContextManager[Any]]:
    """What to call a predictor under, which was `given` as a name or as the user's estimator."""
    if is_built_in(type(model)):
        return nullcontext
    is_named = isinstance(given, str)
    label = f"{verb}({given if is_named else type(given).__name__})"
    return partial(library_errors, label, is_users=not is_named)


def seeded(estimator: Any, seed: int) -> Any:
    """A fresh copy, in which each `random_state` that was left open is the spec's seed."""
    from sklearn.base import clone

    copy = clone(estimator, safe=False)
    settings = copy.get_params() if hasattr(copy, "get_params") else {}
    open_ = {
        name: seed
        for name, value in settings.items()
        if name.endswith("random_state") and value is None
    }
    return copy.set_params(**open_) if open_ else copy


class SklearnAdapter(ScoringMethod):
    """Runs an `estimator`. One that comes with no `label` is the user's, and goes by its class."""

    estimator: Any

    def __post_init__(self) -> None:
        self._is_users = not self.label
        self.label = self.label or type(self.estimator).__name__
        if self._is_users:
            self.full_name = value_words("", self.estimator)

    @property
    def is_trusted(self) -> bool:
        return not self._is_users

    def fit_transform(self, x: Matrix) -> Array:
        self._start()
        return dense(self._call("fit_transform", x))

    def transform(self, x: Matrix) -> Array:
        return dense(self._call("transform", x))

    def inverse_transform(self, x: Array) -> Array:
        return self._call("inverse_transform", x)

    def _start(self, option: str = "", value: int | None = None, *names: str) -> None:
        """Take a fresh copy, with the first of `names` that it has set to an option's value."""
        self.estimator = seeded(self.estimator, self.seed)
        if value is not None:
            if not (found := [name for name in names if hasattr(self.estimator, name)]):
                raise HdgramError(
                    f"{self.label} has no {' or '.join(names)} for {option}= to set. "
                    f"Drop {option}=."
                )
            setattr(self.estimator, found[0], value)

    def _call(self, action: str, x: Matrix) -> Any:
        if not hasattr(self.estimator, action):
            raise HdgramError(f"{self.verb}() needs {action}() here, and {self.label} has none.")
        with library_errors(self.label, is_users=self._is_users) as heard:
            result = getattr(self.estimator, action)(x)
        if action.startswith("fit") and any("converge" in text.lower() for text in heard):
            self.details_ += (NOT_CONVERGED,)
        return result


class SklearnImputer(SklearnAdapter, Imputer):
    pass


class SklearnScaler(SklearnAdapter, Scaler):
    def __post_init__(self) -> None:
        from sklearn.base import BaseEstimator
        from sklearn.utils import get_tags

        super().__post_init__()
        if isinstance(self.estimator, BaseEstimator):
            self.tags = Tags(gaps=get_tags(self.estimator).input_tags.allow_nan)


class SklearnReducer(SklearnAdapter, Reducer):
    """Keeps the estimator's own number of components, unless `dims` is given."""

    tags = Tags(sparse=True, weighing=Weighing.AS_GIVEN)
    dims: Any = None

    def fit_transform(self, x: Matrix) -> Array:
        self._start("dims", self.dims, "n_components")
        scores = dense(self._call("fit_transform", x))
        weights: Any = getattr(self.estimator, "components_", None)
        is_linear = np.shape(weights) == (np.shape(scores)[-1], x.shape[1])
        self.components_ = weights if is_linear and not is_sparse(weights) else None
        self.explained_variance_ratio_ = getattr(self.estimator, "explained_variance_ratio_", None)
        return scores


class SklearnDetector(Detector, SklearnAdapter):
    """scikit-learn's scores are low for outliers."""

    tags = Tags(weighing=Weighing.NONE)

    def fit_predict(self, x: Array) -> Array:
        self._start()
        self._call("fit", x)
        own = getattr(self.estimator, "negative_outlier_factor_", None)
        return self.predict(x) if own is None else -own

    def predict(self, x: Array) -> Array:
        return -self._call("score_samples", x)


class SklearnClusterer(Clusterer, SklearnAdapter):
    tags = Tags(weighing=Weighing.AS_GIVEN)
    k: int | None = CLUSTERS

    def fit_predict(self, x: Array) -> Array:
        require_distinct(x, self.k)
        self._start("k", self.k, "n_clusters", "n_components")
        labels = self._call("fit_predict", x)
        self._bic = {"bic": self._call("bic", x)} if hasattr(self.estimator, "bic") else {}
        self.details_ += tuple(f"BIC {bic:,.0f}" for bic in self._bic.values())
        return labels

    @property
    def keeps_rows(self) -> bool:
        return not hasattr(self.estimator, "predict")

    def predict(self, x: Array) -> Array:
        return super().predict(x) if self.keeps_rows else self._call("predict", x)

    def gaussians(self) -> tuple[Array, Array] | None:
        own = self.estimator
        return (
            in_full(own.means_, own.covariances_, own.covariance_type)
            if hasattr(own, "covariances_")
            else None
        )

    def measures(self) -> dict[str, float]:
        return super().measures() | self._bic
