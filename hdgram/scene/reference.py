"""A reference distribution: what is normal, for a chart's rows to be set against."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.snapshot import snapshot
from hdgram.data.source import Source
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, dense
from hdgram.records.kinds import Kind, Numbers, Schema
from hdgram.steps.fitted import Learned
from hdgram.steps.runner import Run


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


def reference_gaussian(given: Any, run: Run) -> tuple[Array, Array]:
    """A table goes through the chain's fitted steps. A mean and covariance stay as given."""
    p = len(run.table.features.names)
    if isinstance(given, pl.DataFrame):
        names = run.input.features.names
        if given.columns[:1] == ["x1"] and given.width == len(names):
            given = given.rename(dict(zip(given.columns, names, strict=True)))
        survey = Source(given).survey()
        table = survey.table(survey.roles(names, None, ()).features)
        x = dense(Learned(tuple(stage.outcome.fit for stage in run.stages)).apply(table).matrix())
        x = x[np.isfinite(x).all(axis=1)]
        if len(x) <= p:
            raise HdgramError(f"reference= needs more than {p} complete rows, and has {len(x)}.")
        mean, covariance = x.mean(axis=0), np.cov(x.T)
    else:
        mean, covariance = np.array(given["mean"]), np.array(given["covariance"])
    if mean.shape != (p,) or covariance.shape != (p, p):
        raise HdgramError(f"reference= needs a mean of {p} values and a {p} × {p} covariance.")
    sizes = np.linalg.eigvalsh(covariance)
    if not np.allclose(covariance, covariance.T) or sizes[0] <= 1e-14 * sizes[-1]:
        raise HdgramError("reference= needs a symmetric covariance that varies in every direction.")
    return mean, covariance
