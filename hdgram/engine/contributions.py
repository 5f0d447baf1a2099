"""How much each feature makes of each component of a projection, and how closely it follows it."""

import numpy as np

from hdgram.engine.featurewise import observed, same_rows
from hdgram.engine.fitted import last_change, last_projection, loadings
from hdgram.engine.runner import Run
from hdgram.methods.arrays import Array, dense, spans
from hdgram.methods.decomposition.correspondence import Correspondence
from hdgram.methods.stats.correlation import correlations

_BLOCK_CELLS = 5_000_000


def contributions(run: Run, who: str) -> tuple[tuple[str, ...], Array]:
    """The features, and their (features, dims) shares of each component's squared loadings."""
    names, weights = loadings(run, who)
    fit = last_projection(run)
    if fit and isinstance(fit.method, Correspondence):  # it weighs each column by its mass
        return names, fit.method.contributions_.T
    totals = np.square(weights).sum(axis=0)
    return names, np.square(weights) / np.where(totals > 0, totals, 1)


def correlations_with_scores(run: Run) -> tuple[list[str], Array]:
    """The features that are numbers and vary, and their (features, dims) correlations."""
    fit, (names, _) = last_projection(run), loadings(run, "loadings()")
    if fit and isinstance(method := fit.method, Correspondence):
        r = np.where(method.is_point_[:, None], 0, method.components_.T)
    else:
        stage = last_change(run)
        assert stage is not None
        before, after = same_rows(stage.before.viewing(names), stage.outcome.table, run.seed)
        x, scores = before.values(), dense(after.values())
        seen = observed(scores)
        blocks = spans(x.shape[1], _BLOCK_CELLS // len(scores))
        r = np.vstack([correlations(dense(x[:, span])[seen], scores[seen]) for span in blocks])
    r = np.nan_to_num(r)
    kept = np.flatnonzero(r.any(axis=1))
    return [names[j] for j in kept], r[kept]
