"""A reference distribution: what is normal, for a chart's rows to be set against."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.first_table import first_table
from hdgram.data.roles import choose_roles
from hdgram.data.snapshot import snapshot
from hdgram.data.source import Source
from hdgram.engine.runner import Run
from hdgram.engine.standardize import Standardize
from hdgram.engine.step import Learned
from hdgram.errors import HdgramError
from hdgram.methods.arrays import dense
from hdgram.methods.stats.gaussian import Gaussian
from hdgram.records.claims import Claims
from hdgram.records.kinds import Kind, Numbers, Schema


class Reference(Kind):
    """Kept as a frame of rows, or as a mapping with a mean and a covariance."""

    wanted = "a table of reference rows, or a mean and a covariance"

    def accepts(self, value: Any) -> bool:
        return hasattr(value, "__len__") and not isinstance(value, str)

    def freeze(self, value: Any, where: str) -> Any:
        if isinstance(value, Mapping) and value.keys() == {"mean", "covariance"}:
            value = (value["mean"], value["covariance"])
        if isinstance(value, tuple | list) and len(value) == 2 and Numbers(2).accepts(value[1]):
            return {
                "mean": Numbers(1).check(value[0], where),
                "covariance": Numbers(2).check(value[1], where),
            }
        return snapshot(value).as_frame()

    def schema(self) -> Schema:
        return {"type": "object"}


def reference_gaussian(given: Any, run: Run) -> Gaussian:
    """A table goes through the chain's fitted steps. A mean and covariance are in its units."""
    p = len(run.table.features.names)
    if isinstance(given, pl.DataFrame):
        names = run.input.features.names
        if given.columns[:1] == ["x1"] and given.width == len(names):
            given = given.rename(dict(zip(given.columns, names, strict=True)))
        profile = Source(given).profile()
        table = first_table(profile, choose_roles(profile, names, None, Claims()))
        x = dense(Learned(tuple(stage.outcome.fit for stage in run.stages)).apply(table).matrix())
        x = x[np.isfinite(x).all(axis=1)]
        if len(x) <= p:
            raise HdgramError(f"reference= needs more than {p} complete rows, and has {len(x)}.")
        found = Gaussian.of(x)
    else:
        found = Gaussian(np.array(given["mean"]), np.array(given["covariance"]))
        if found.mean.shape != (p,) or found.covariance.shape != (p, p):
            raise HdgramError(f"reference= needs a mean of {p} values and a {p} × {p} covariance.")
        if run.table.unscaled:
            scaling = next(s for s in reversed(run.stages) if isinstance(s.step, Standardize))
            scaler = vars(scaling.outcome.fit)["scaler"]
            units = np.outer(scaler.spread_, scaler.spread_)
            found = Gaussian(scaler.transform(found.mean[None])[0], found.covariance / units)
    # As correlations, so that no feature's units decide.
    spreads = np.sqrt(np.abs(np.diag(found.covariance)))
    r = found.covariance / np.maximum(np.outer(spreads, spreads), np.finfo(float).tiny)
    if not np.allclose(r, r.T) or np.linalg.eigvalsh(r)[0] <= 1e-14:
        raise HdgramError("reference= needs a symmetric covariance that varies in every direction.")
    return found
