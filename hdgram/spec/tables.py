"""Outputs that are tables, arrays or text."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from hdgram.data.gaps import gaps_in
from hdgram.engine import results
from hdgram.engine.chain import Chain
from hdgram.methods.arrays import Array
from hdgram.records.kinds import Whole
from hdgram.render.files import checked_path, replacing
from hdgram.spec.base import Verbs

if TYPE_CHECKING:
    from hdgram.spec.fitted import Fitted


class TableOutputs(Verbs):
    _plan: Chain

    def collect(self) -> pl.DataFrame:
        """The metadata and current features. Compared panels are stacked, with a column per option.

        >>> hd(datasets.iris()).reduce().collect().columns
        ['species', 'dim1', 'dim2']
        """
        return self._result(results.collected)

    def to_numpy(self) -> Array:
        """The current features alone, as a new array with NaN for gaps.

        >>> hd(datasets.digits(), exclude="digit").reduce("tsne").to_numpy().shape
        (1797, 2)
        """
        return self._result(results.as_array)

    def sink(self, path: str | os.PathLike[str]) -> Path:
        """Write what `collect` would give to a Parquet file, in batches if the table is lazy.

        >>> hd(datasets.iris()).reduce().sink("scores.parquet").name
        'scores.parquet'
        """
        with replacing(target := checked_path(path, (".parquet",))) as draft:
            self._result(lambda chain: results.sink(chain, draft))
        return target

    def to_anndata(self, into: Any = None) -> Any:
        """An AnnData with each embedding in `obsm`, as `X_pca` or `X_tsne`, and columns in `obs`.

        `into` is an AnnData to write them to, in place. Its rows are paired by name, and those that
        the chain left out get gaps. A new one also holds the features before they were reduced.

        >>> cells = hd(datasets.iris()).cluster(k=3).reduce().to_anndata()
        >>> list(cells.obsm), list(cells.obs)
        (['X_pca'], ['species', 'cluster'])
        """
        from hdgram.engine.to_anndata import to_anndata

        return self._result(
            lambda chain: to_anndata(results.single_run(chain, "to_anndata()"), into)
        )

    def missing(self) -> pl.DataFrame:
        """The `row` and `column` of each gap in the input.

        >>> hd({"a": [1, None], "b": [3, 4]}).missing().rows()
        [(1, 'a')]
        """
        return self._result(lambda chain: gaps_in(chain.source.profile().data))

    def quality(self, k: int = 10) -> pl.DataFrame:
        """Measures of the last `reduce` and `align`, one row per panel, over `k` neighbours.

        >>> hd(datasets.iris()).reduce().quality()["trustworthiness"].round(2).item()
        0.98
        """
        k = Whole(1, 1_000).check(k, "quality(k=…)")
        return self._result(lambda chain: results.quality(chain, k))

    def fit(self) -> "Fitted":  # noqa: UP037  inspect.signature would not find the name
        """The fitted steps, for placing new rows in the same space.

        >>> fitted = hd(datasets.iris()[::2]).normalize().reduce().fit()
        >>> chart = fitted.transform(datasets.iris()[1::2]).color("species")
        """
        from hdgram.spec.fitted import Fitted

        return self._result(
            lambda chain: Fitted(
                results.single_run(chain, "fit()"), type(self), chain.source.options
            )
        )

    def path(self) -> Array:
        """A tour's frames, as an array of shape (frames, features, dims).

        >>> hd(datasets.iris()).tour(frames=100).path().shape
        (100, 4, 2)
        """
        from hdgram.scene.tours.path import frames_of

        return self._result(frames_of)

    def explain(self) -> str:
        """Run the chain and tell what each step did, added steps too, with the Polars plan.

        >>> print(hd(datasets.iris()).explain())  # doctest: +ELLIPSIS
        Input: 150 rows...
        """
        from hdgram.scene.explain import explain

        return self._result(explain)

    def _result(self, work: Callable[[Chain], Any]) -> Any:
        return self._plan.source.attempt(lambda: work(self._plan))
