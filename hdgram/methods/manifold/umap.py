"""UMAP (McInnes, Healy and Melville, 2018), by umap-learn, on our neighbour graph."""

from typing import Any

import numpy as np

from hdgram.extras import require
from hdgram.methods.arrays import Array, middle, typical
from hdgram.methods.bases import (
    METRIC,
    iterations,
)
from hdgram.methods.manifold.graph import GraphEmbedding
from hdgram.methods.sklearn_adapter import library_errors
from hdgram.methods.workers import Workers
from hdgram.quiet import silenced
from hdgram.records.kinds import Number
from hdgram.records.record import option
from hdgram.records.registry import register


@register
class UMAP(GraphEmbedding):
    name, label = "umap", "UMAP"
    metric: Any = METRIC
    min_dist: float = option(Number(0, 1), default=0.1, compares=True)
    max_iter: int | None = iterations(None)

    def _embed(self, x: Array, workers: Workers) -> Array:
        with silenced():
            umap = require("umap", "umap", "reduce('umap')")
        k = self._neighbor_count(len(x))
        found, distances = self._neighbors.graph(k - 1 or 1, workers)
        # umap-learn counts each row as its own first neighbour.
        found = np.column_stack([np.arange(len(x)), found])
        distances = np.column_stack(
            [np.zeros(len(x)), np.minimum(distances / typical(distances), 1e15)]
        ).astype(np.float32)
        estimator = umap.UMAP(
            found.shape[1],
            self.dims,
            min_dist=self.min_dist,
            n_epochs=self.max_iter,
            n_jobs=1,
            random_state=self.seed,
            precomputed_knn=(found, distances),
            force_approximation_algorithm=True,
            init="spectral" if len(x) > self.dims + 2 else "random",
        )
        # It reads the rows only to place separate parts of the graph.
        centred = np.nan_to_num(x - middle(np.nan_to_num(x)))
        rows = np.clip(centred / typical(np.abs(centred)), -1e3, 1e3)
        with library_errors(self.label):
            return estimator.fit_transform(rows)
