"""scikit-learn's common predictors by name, so that a spec file can hold them."""

from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, Matrix, is_sparse
from hdgram.records.wording import value_words


class NamedEstimator(NamedTuple):
    classifier: str | None
    regressor: str | None
    #: Whether it or its rounding depends on the features' units, and so is given z-scores.
    scaled: bool = False
    options: tuple[tuple[str, Any], ...] = ()


MODELS = {
    "lda": NamedEstimator("discriminant_analysis.LinearDiscriminantAnalysis", None),
    "qda": NamedEstimator(
        "discriminant_analysis.QuadraticDiscriminantAnalysis", None, True, (("reg_param", 1e-3),)
    ),
    "logistic": NamedEstimator(
        "linear_model.LogisticRegression", None, True, (("max_iter", 1000),)
    ),
    "naive_bayes": NamedEstimator("naive_bayes.GaussianNB", None, True),
    "linear": NamedEstimator(None, "linear_model.LinearRegression", True),
    "ridge": NamedEstimator("linear_model.RidgeClassifierCV", "linear_model.RidgeCV", True),
    "tree": NamedEstimator("tree.DecisionTreeClassifier", "tree.DecisionTreeRegressor"),
    "forest": NamedEstimator("ensemble.RandomForestClassifier", "ensemble.RandomForestRegressor"),
    "knn": NamedEstimator("neighbors.KNeighborsClassifier", "neighbors.KNeighborsRegressor", True),
    "svm": NamedEstimator("svm.SVC", "svm.SVR", True),
    "mlp": NamedEstimator(
        "neural_network.MLPClassifier", "neural_network.MLPRegressor", True, (("max_iter", 500),)
    ),
}


#: With many rows to a feature, these give the same model sooner: LDA from its covariance, with
#: the floor that its usual SVD has.
_FOR_TALL_TABLES = {
    "lda": MODELS["lda"]._replace(scaled=True, options=(("solver", "lsqr"), ("shrinkage", 1e-8)))
}


def predictor(model: Any, seed: int, x: Matrix | None = None, *, classes: bool) -> Any:
    """A fresh estimator. One that comes by name is suited to the rows `x`, if they are given."""
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from hdgram.methods.sklearn_adapter import seeded
    from hdgram.methods.supervised.robust_scaler import RobustUnits

    if isinstance(model, str):
        (rows, width), sparse = (0, 0) if x is None else x.shape, is_sparse(x)
        if model == "lda" and width >= max(rows, 50):
            from hdgram.methods.supervised.wide_lda import WideLDA

            return WideLDA()
        is_tall = rows > max(10 * width, 1_000) and width >= 50
        known = (MODELS | _FOR_TALL_TABLES if is_tall else MODELS)[model]
        path = (
            (known.classifier if classes else known.regressor)
            or known.classifier
            or known.regressor
        )
        module, name = str(path).split(".")
        model = getattr(import_module(f"sklearn.{module}"), name)(**dict(known.options))
        scaler = StandardScaler(with_mean=not (sparse and takes_sparse(model)))
        if module in ("tree", "ensemble") and not sparse:
            # Trees round to float32, which loses small units and offset values, and so would
            # z-scores beside an outlier.
            model = make_pipeline(RobustUnits(), model)
        elif known.scaled:
            model = make_pipeline(scaler, model)
    if not hasattr(model, "predict"):
        raise HdgramError(
            f"{type(model).__name__} has no predict(). Give a classifier or a regressor."
        )
    return seeded(model, seed)


def takes_sparse(model: Any) -> bool:
    from sklearn.base import BaseEstimator
    from sklearn.utils import get_tags

    return isinstance(model, BaseEstimator) and get_tags(model).input_tags.sparse


def model_name(model: Any) -> str:
    return value_words("model", model) if isinstance(model, str) else type(model).__name__


def require_spread(x: Matrix, classes: Array) -> None:
    if is_sparse(x):
        return
    _, firsts, which = np.unique(classes, return_index=True, return_inverse=True)
    if all((x[part] == x[firsts[which[part]]]).all() for part in (slice(100), slice(None))):
        raise HdgramError("lda needs rows that differ within a class, and none do. Use 'tree'.")
