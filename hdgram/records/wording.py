"""Options and their values as a reader who has never seen hdgram would say them."""

from collections.abc import Mapping, Sequence
from typing import Any

from hdgram.records.kinds import code

_OPTIONS = {
    "by": "groups", "dims": "dimensions", "how": "summary", "init": "start",
    "max_dims": "most dimensions", "max_iter": "iteration limit", "max_words": "most words",
    "metric": "distance", "min_dist": "minimum distance", "min_size": "smallest cluster",
    "n_neighbors": "neighbours", "on": "order", "reflect": "reflection", "sage": "magnified centre",
    "only": "features", "ordinal": "non-metric", "shrink": "shrinkage", "to": "target",
}  # fmt: skip
_METRICS = {
    "euclidean": "Euclidean", "manhattan": "Manhattan", "hamming": "Hamming", "jaccard": "Jaccard",
    "jensenshannon": "Jensen–Shannon", "js_divergence": "Jensen–Shannon divergence",
    "braycurtis": "Bray–Curtis", "gower": "Gower",
}  # fmt: skip
_MODELS = {
    "lda": "linear discriminant analysis", "qda": "quadratic discriminant analysis",
    "logistic": "logistic regression", "naive_bayes": "naive Bayes", "linear": "linear regression",
    "ridge": "ridge regression", "tree": "decision tree", "forest": "random forest",
    "knn": "nearest neighbours", "svm": "support vector machine", "mlp": "neural network",
}  # fmt: skip
_VALUES = {
    "metric": _METRICS,
    "model": _MODELS,
    "classifier": _MODELS,
    "covariance": {"diag": "diagonal"},
    "index": {"lda": "LDA", "pda": "PDA", "cmass": "central mass"},
    "init": {"pca": "PCA"},
    "kernel": {"rbf": "RBF", "gaussian": "Gaussian"},
    "how": {"min": "minimum", "max": "maximum", "sd": "standard deviation"},
    "shrink": {"auto": "automatic"},
}


def option_words(option: str) -> str:
    return _OPTIONS.get(option, option.replace("_", " "))


def value_words(option: str, value: Any) -> str:
    if isinstance(value, str):
        return _VALUES.get(option, {}).get(value, value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.6g}"
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {value_words(option, own)}" for key, own in value.items())
    if isinstance(value, tuple):
        return joined([value_words(option, own) for own in value])
    return " ".join(code(value).split())


def joined(words: Sequence[str]) -> str:
    """As in a sentence: a, b and c."""
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)
