"""Confirmatory factor analysis by maximum likelihood (Jöreskog, 1969), with Fisher scoring.

The model is Σ = ΛΦΛᵀ + Ψ for the features' correlations: factors have unit variance and may
correlate, and residuals may not. The measures of fit are lavaan's.
"""

from collections.abc import Sequence

import numpy as np

from hdgram.errors import HdgramError
from hdgram.limits import require_memory
from hdgram.methods.arrays import Array
from hdgram.methods.batches import Passes
from hdgram.methods.decomposition.pca import leading_eigenpairs
from hdgram.methods.method import StreamingMethod, Tags
from hdgram.methods.stats.summaries import CrossProducts, Moments

_MAX_ROUNDS = 500
_SINGULAR = 1e-9


class ConfirmatoryFactors(StreamingMethod):
    """Its scores are Thurstone's, by regression."""

    label = "confirmatory factor analysis"
    tags = Tags(crosses_features=True)
    #: For each factor, the columns that load on it.
    members: Sequence[Sequence[int]]

    def passes(self) -> Passes:
        scatter, moments = yield lambda x: (CrossProducts.of(x), Moments.of(x))
        self._mean, self._sd, self._count = scatter.mean, moments.sd, scatter.count
        if self._count <= (p := len(self._mean)):
            raise HdgramError(
                f"A confirmatory model needs more rows than its {p:,} features, and there are "
                f"{self._count:,}. Use fewer features, or factors(method='pca')."
            )
        observed = scatter.products / np.outer(moments.length, moments.length)
        if not self._sd.all() or np.linalg.eigvalsh(observed)[0] < _SINGULAR:
            raise HdgramError(
                "A confirmatory model cannot take a feature that is constant, or a sum of others. "
                "Drop those from the groups."
            )
        self._solve(_Model(observed, self.members))

    def transform(self, x: Array) -> Array:
        return (x - self._mean) / self._sd @ self._weights

    def measures(self) -> dict[str, float]:
        return self._measures

    def _solve(self, model: _Model) -> None:
        theta = model.fisher_scoring()
        loadings, correlations, residuals = model.parts(theta)
        implied = model.implied(theta)
        signs = np.where(loadings.sum(axis=0) < 0, -1, 1)
        self._weights = np.linalg.solve(implied, loadings @ correlations) * signs
        #: Standardised, as (factors, features).
        self.components_ = (loadings * signs).T / np.sqrt(np.diag(implied))
        self.correlations_ = correlations * np.outer(signs, signs)
        #: The features whose residual variance is below zero: Heywood cases.
        self.improper_ = np.flatnonzero(residuals < 0)
        self._measures = _fit_measures(model, theta, self._count)


class _Model:
    """Its parameters are the free loadings, the factors' correlations, and residual variances."""

    def __init__(self, observed: Array, members: Sequence[Sequence[int]]) -> None:
        self.observed, self._members, p = observed, members, len(observed)
        self._loads = np.concatenate(members), np.arange(len(members)).repeat([*map(len, members)])
        self._pairs = np.triu_indices(len(members), 1)
        # A factor with one feature is that feature, which leaves no residual.
        self._noisy = np.setdiff1d(np.arange(p), [own[0] for own in members if len(own) == 1])
        self._cuts = np.cumsum([len(self._loads[0]), len(self._pairs[0])])
        count = self._cuts[-1] + len(self._noisy)
        self.df = int(p * (p + 1) // 2 - count)
        require_memory(64 * count**2, f"A model with {count:,} parameters", "Use fewer features")

    def parts(self, theta: Array) -> tuple[Array, Array, Array]:
        p, k = len(self.observed), len(self._members)
        loadings, above, residuals = np.zeros((p, k)), np.zeros((k, k)), np.zeros(p)
        loadings[self._loads], above[self._pairs], residuals[self._noisy] = np.split(
            theta, self._cuts
        )
        return loadings, np.eye(k) + above + above.T, residuals

    def implied(self, theta: Array) -> Array:
        loadings, correlations, residuals = self.parts(theta)
        return loadings @ correlations @ loadings.T + np.diag(residuals)

    def discrepancy(self, implied: Array) -> float:
        """Twice the log-likelihood that each row loses, against the observed correlations."""
        from scipy.linalg import eigvalsh

        ratios = eigvalsh(implied, self.observed)
        return float((1 / ratios + np.log(ratios) - 1).sum()) if ratios[0] > 0 else np.inf

    def fisher_scoring(self) -> Array:
        theta = self._start()
        misfit = self.discrepancy(self.implied(theta))
        for _ in range(_MAX_ROUNDS if self.df >= 0 else 0):
            slope, information = self._derivatives(theta)
            step = np.linalg.lstsq(information, slope, _SINGULAR)[0]
            if step @ slope < 1e-13:
                if np.linalg.matrix_rank(information, rtol=_SINGULAR, hermitian=True) < len(theta):
                    break
                return theta
            for size in 0.5 ** np.arange(30):
                if (found := self.discrepancy(self.implied(theta - size * step))) < misfit:
                    theta, misfit = theta - size * step, found
                    break
            else:
                break
        raise HdgramError(
            "The confirmatory model has no single best fit to these rows. A factor needs three "
            "features that correlate, or two and a correlation with another factor. Regroup the "
            "features, or explore them with reduce('fa', rotation='oblimin')."
        )

    def _start(self) -> Array:
        """Each group's first principal component, a little shrunk."""
        loadings = np.zeros((len(self.observed), len(self._members)))
        for factor, own in enumerate(self._members):
            (value,), (axis,) = leading_eigenpairs(self.observed[np.ix_(own, own)], 1)
            loadings[own, factor] = 0.8 * np.sqrt(value) * axis
        products = loadings.T @ self.observed @ loadings
        sizes = np.sqrt(np.diag(products))
        residuals = np.maximum(1 - np.square(loadings).sum(axis=1), 0.2)
        correlations = 0.9 * products / np.outer(sizes, sizes)
        return np.r_[loadings[self._loads], correlations[self._pairs], residuals[self._noisy]]

    def _derivatives(self, theta: Array) -> tuple[Array, Array]:
        """The discrepancy's gradient and expected Hessian. A parameter moves Σ by abᵀ + baᵀ."""
        loadings, correlations, _ = self.parts(theta)
        units, (features, factors), pairs = np.eye(len(loadings)), self._loads, self._pairs
        a = np.vstack([units[features], loadings.T[pairs[0]], units[self._noisy]])
        b = np.vstack(
            [(correlations @ loadings.T)[factors], loadings.T[pairs[1]], units[self._noisy] / 2]
        )
        precision = np.linalg.inv(implied := self.implied(theta))
        wa, wb = a @ precision, b @ precision
        slope, crossed = 2 * np.vecdot(wa @ (implied - self.observed), wb), wa @ b.T
        return slope, 2 * ((wa @ a.T) * (wb @ b.T) + crossed * crossed.T)


def _fit_measures(model: _Model, theta: Array, rows: int) -> dict[str, float]:
    """CFI and TLI compare it with a model in which no features correlate."""
    from scipy.special import chdtrc

    implied, df, p = model.implied(theta), model.df, len(model.observed)
    chi2 = rows * model.discrepancy(implied) if df else 0.0
    null, null_df = rows * model.discrepancy(np.eye(p)), p * (p - 1) / 2
    excess = max(chi2 - df, 0)
    return {
        "chi2": chi2,
        "df": df,
        "chi2_p_value": float(chdtrc(df, chi2)) if df else np.nan,
        "cfi": 1 - excess / (max(null - null_df, excess) or 1),
        "tli": (null / null_df - chi2 / df) / (null / null_df - 1) if df else 1.0,
        "rmsea": float(np.sqrt(excess / (df * rows))) if df else 0.0,
        "srmr": float(np.sqrt(np.square(model.observed - implied)[np.tril_indices(p)].mean())),
    }
