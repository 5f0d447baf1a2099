"""What `fit()` returns."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.anndata import is_anndata
from hdgram.data.io.options import IN_MEMORY, ReadOptions
from hdgram.data.snapshot import snapshot
from hdgram.data.source import Source
from hdgram.engine.chain import Chain
from hdgram.engine.contributions import contributions
from hdgram.engine.fitted import Transform, last_projection, loadings
from hdgram.engine.runner import Run
from hdgram.engine.step import Learned
from hdgram.errors import HdgramError


class Fitted:
    """A chain's fitted steps, with the columns' roles fixed. It can be pickled."""

    def __init__(self, run: Run, spec: type[Any], options: ReadOptions) -> None:
        self._spec, self._seed = spec, run.seed
        self._options = {name: own for name, own in options.chosen().items() if name in IN_MEMORY}
        self._learned = Learned(tuple(stage.outcome.fit for stage in run.stages))
        self._learned.gather()
        #: The features that new rows must have, and those that the steps make of them.
        self.features, self.outputs = run.input.features.names, run.table.features.names
        # Inverting goes back as far as the features that the first fitted step took.
        taken = next(
            (
                stage.before
                for stage in run.stages
                if stage.step.need and not stage.step.is_plumbing
            ),
            run.table,
        )
        self._restored, self._members = taken.features.names, taken.members
        first = next(
            (i for i, stage in enumerate(run.stages) if stage.before is taken), len(run.stages)
        )
        self._invertible = Learned(self._learned.fits[first:])
        self._width = len(run.profile.data.matrix_names or self.features)
        self._topics = run.extra("topics")
        fit = last_projection(run)
        self._shares = fit and fit.method.explained_variance_ratio_
        self._loadings = _by_feature(loadings, run)
        self._contributions = _by_feature(contributions, run)

    def transform(self, data: Any, **read_options: Any) -> Any:
        """A spec of new rows in the fitted space. A bare array needs the features in their order.

        They are read with the fit's `missing=` and `layer=`, unless those are given again.
        >>> fitted = hd(datasets.iris()[::2]).reduce("tsne").fit()
        >>> fitted.transform(datasets.iris()[1::2]).to_numpy().shape
        (75, 2)
        """
        has_layers = is_anndata(data) or isinstance(data, str | os.PathLike)
        options = {n: own for n, own in self._options.items() if n != "layer" or has_layers}
        source = Source(data, options=options | read_options).with_fitted_features(
            self.features, self._width, ragged=self._members is not None
        )
        return self._spec(Chain(source, self._seed, (Transform().replaced(learned=self._learned),)))

    def inverse_transform(self, points: Any, *, group: Any = None) -> pl.DataFrame:
        """Points of the fitted space in the original features, for one `group` of several.

        >>> hd(datasets.iris()).reduce().fit().inverse_transform([[0, 0]]).shape
        (1, 4)
        """
        frame = snapshot(points.collect() if isinstance(points, self._spec) else points).as_frame()
        if set(self.outputs) <= set(frame.columns):
            frame = frame[list(self.outputs)]
        if frame.width != len(self.outputs) or not all(
            dtype.is_numeric() for dtype in frame.dtypes
        ):
            raise HdgramError(
                f"inverse_transform() takes rows of {len(self.outputs)} numbers, and these have "
                f"{frame.width} columns. For one point, pass a list of one row."
            )
        x = self._invertible.invert(frame.cast(pl.Float64).to_numpy(), group)
        names = self._members.get(group, self._restored) if self._members else self._restored
        return pl.DataFrame(np.asarray(x), list(names), orient="row").fill_nan(None)

    @property
    def loadings(self) -> pl.DataFrame:
        """One row per feature, named in `dimension`, with its weight in each fitted dimension."""
        return _given(self._loadings)

    @property
    def contributions(self) -> pl.DataFrame:
        """As `loadings`, with each feature's share of each dimension. A column sums to one."""
        return _given(self._contributions)

    @property
    def explained_variance_ratio(self) -> Any:
        """The share of the variance that each fitted dimension holds."""
        if self._shares is None:
            raise HdgramError("explained_variance_ratio needs the chain to end in reduce('pca').")
        return np.array(self._shares)

    @property
    def topics(self) -> pl.DataFrame:
        """After `vectorize("lda")` or `"nmf"`: each `topic` and its top `words`."""
        if self._topics is None:
            raise HdgramError("topics needs vectorize(column, 'lda') or vectorize(column, 'nmf').")
        return self._topics.clone()


def _by_feature(measure: Callable[[Run, str], Any], run: Run) -> pl.DataFrame | str:
    """A row for each feature and a column for each dimension, or else why there is none."""
    try:
        names, values = measure(run, measure.__name__)
    except HdgramError as error:
        return str(error)
    columns = dict(zip(run.table.features.names, values.T, strict=True))
    return pl.DataFrame({"dimension": names, **columns})


def _given(table: pl.DataFrame | str) -> pl.DataFrame:
    if isinstance(table, str):
        raise HdgramError(table)
    return table.clone()
