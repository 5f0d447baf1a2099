"""scikit-learn's estimators, under hdgram's seeds and errors."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, Matrix, dense, is_sparse
from hdgram.methods.method import ScoringMethod
from hdgram.quiet import silenced


@contextmanager
def library_errors(
    label: str, details: list[str] | None = None, *, is_users: bool = False
) -> Iterator[None]:
    """Around a call into another library, and nothing else: its refusal becomes an HdgramError.

    The warnings of a user's own estimator reach the user. Ours can only add to `details`.
    """
    hushed: AbstractContextManager[list[str]] = nullcontext([]) if is_users else silenced()
    with hushed as heard:
        try:
            yield
        except (ValueError, TypeError, RuntimeError, ArithmeticError, IndexError) as error:
            raise HdgramError(f"{label} failed: {' '.join(str(error).split())}") from error
    if details is not None and any("converge" in message.lower() for message in heard):
        details.append("not converged")


def guard_for(model: Any, given: Any, verb: str) -> Callable[[], AbstractContextManager[None]]:
    """What to call a predictor under, which was `given` as a name or as the user's estimator."""
    if type(model).__module__.startswith("hdgram."):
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


def finite(values: Matrix, label: str) -> Array:
    result = np.asarray(dense(values), float)
    if not np.isfinite(result).all():
        raise HdgramError(
            f"{label} gave values that are not finite. "
            "Check that the rows differ and the features vary."
        )
    return result


class SklearnAdapter(ScoringMethod):
    """A transformer. `components_` and `explained_variance_ratio_` are passed on if it has them."""

    label, is_users = "", False

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        self.details_: list[str] = []

    def fit_transform(self, x: Matrix) -> Array:
        with library_errors(self.label, self.details_, is_users=self.is_users):
            scores = self.estimator.fit_transform(x)
        scores = finite(scores, self.label)
        self._signs = self._chosen_signs(scores)
        if hasattr(self.estimator, "components_"):
            components = self.estimator.components_
            if np.shape(components) == (scores.shape[1], x.shape[1]) and not is_sparse(components):
                self.components_ = components * self._signs[:, None]
        self.explained_variance_ratio_ = getattr(self.estimator, "explained_variance_ratio_", None)
        return scores * self._signs

    def transform(self, x: Matrix) -> Array:
        if not hasattr(self.estimator, "transform"):
            raise HdgramError(f"{self.label} has no transform(), so it cannot place new rows.")
        with library_errors(self.label, is_users=self.is_users):
            scores = self.estimator.transform(x)
        return finite(scores, self.label) * self._signs

    def inverse_transform(self, scores: Array) -> Array:
        if not hasattr(self.estimator, "inverse_transform"):
            raise HdgramError(f"{self.label} has no inverse, so it cannot map points back.")
        with library_errors(self.label, is_users=self.is_users):
            return self.estimator.inverse_transform(scores * self._signs)

    def _chosen_signs(self, scores: Array) -> Array:
        return np.ones(scores.shape[1])


class UserTransformer(SklearnAdapter):
    is_users = True

    def __init__(self, method: Any, seed: int, dims: int | None) -> None:
        super().__init__(seeded(method, seed))
        self.label = type(method).__name__
        if not hasattr(method, "fit_transform"):
            raise HdgramError(
                f"reduce() takes a transformer, and {self.label} has no fit_transform()."
            )
        if dims is not None:
            if not hasattr(method, "n_components"):
                raise HdgramError(f"{self.label} has no n_components for dims= to set. Drop dims=.")
            self.estimator.n_components = dims
