"""Leiden clustering (Traag, Waltman and van Eck, 2019) of UMAP's graph, by modularity."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hdgram.methods.arrays import Array
from hdgram.methods.bases import COUNT_MATCHES, METRIC, Clusterer
from hdgram.methods.jit import kernel
from hdgram.methods.method import Tags, Weighing
from hdgram.methods.neighbors.distinct import DistinctRows
from hdgram.methods.neighbors.fuzzy_graph import fuzzy_graph
from hdgram.methods.neighbors.knn import Neighbors
from hdgram.methods.workers import Workers
from hdgram.records.kinds import Number, Whole
from hdgram.records.record import option
from hdgram.records.registry import register


@register
class Leiden(Clusterer):
    """Copies of a row count once. A new row takes the label of its nearest fitted row."""

    name, label = "leiden", "Leiden"
    full_name = "the Leiden algorithm, maximising modularity on a nearest-neighbour graph"
    resolution: float = option(Number(1e-6, 1e3), default=1, compares=True)
    n_neighbors: int = option(Whole(2), default=15, compares=True)
    metric: Any = METRIC

    def __post_init__(self) -> None:
        if self.metric not in ("euclidean", "manhattan"):
            self.tags = Tags(weighing=Weighing.AS_GIVEN, gaps=self.metric in COUNT_MATCHES)

    @property
    def neighbors_wanted(self) -> int:
        return self.n_neighbors - 1

    def fit_predict(self, x: Array) -> Array:
        self._distinct = DistinctRows(x, self.metric, self.label)
        x = self._distinct.rows
        with Workers(most=len(x) // 400 + 1) as workers:
            self._neighbors = Neighbors(x, self.metric, workers, self.seed)
            near = self._neighbors.graph(min(self.n_neighbors, len(x)) - 1, workers)
            graph = fuzzy_graph(*near, workers)
        self._labels = communities(graph, self.resolution, self.seed)
        self.details_ += (f"resolution {self.resolution:g}",)
        return self._labels[self._distinct.copies]

    def predict(self, x: Array) -> Array:
        with Workers() as workers:
            nearest = self._neighbors.query(self._distinct.comparable(x), 1, workers)[0]
        return self._labels[nearest[:, 0]]


def communities(graph: csr_array, resolution: float, seed: int) -> Array:
    """Of a symmetric graph. The second of two rounds starts from the result of the first."""
    rng, graph = np.random.default_rng(seed), graph.astype(float)
    labels = np.arange(graph.shape[0])
    for _ in range(2):
        labels = _round(graph, labels, resolution / graph.sum(), rng)
    return labels


def _round(graph: csr_array, labels: Array, cost: float, rng: np.random.Generator) -> Array:
    """Move nodes, split the communities into connected parts, and go on with those as nodes."""
    nodes = np.arange(graph.shape[0])
    while True:
        n, degrees, labels = graph.shape[0], graph.sum(axis=1), labels.copy()
        edges = graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data
        _move_nodes(*edges, degrees, cost, rng.permutation(n), labels, np.zeros(n, np.int64), False)
        parts = np.arange(n)
        _move_nodes(*edges, degrees, cost, rng.permutation(n), parts, labels, True)
        _, firsts, parts = np.unique(parts, return_index=True, return_inverse=True)
        if len(firsts) == n:
            return nodes
        member = csr_array((np.ones(n), parts, np.arange(n + 1)), (n, len(firsts)))
        graph, nodes = member.T.tocsr() @ graph @ member, parts[nodes]
        labels = np.unique(labels[firsts], return_inverse=True)[1]


@kernel
def _move_nodes(
    starts: Array, others: Array, weights: Array, degrees: Array, cost: float, queue: Array,
    labels: Array, bounds: Array, refines: bool,
) -> None:  # fmt: skip
    """Give each node the label that most raises the modularity, among nodes of its own bound.

    If it `refines`, only a node that is still alone moves, so that each part stays connected.
    """
    n = len(labels)
    totals, links = np.zeros(n), np.zeros(n)
    sizes, touched, is_queued = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n, np.int64)
    for node in range(n):
        totals[labels[node]] += degrees[node]
        sizes[labels[node]] += 1
        is_queued[node] = 1
    head, waiting = 0, n
    while waiting:
        node, head, waiting = queue[head], (head + 1) % n, waiting - 1
        own, count = labels[node], 0
        is_queued[node] = 0
        if refines and sizes[own] > 1:
            continue
        for e in range(starts[node], starts[node + 1]):
            other = others[e]
            if other != node and bounds[other] == bounds[node] and weights[e] > 0:
                if links[labels[other]] == 0:
                    touched[count] = labels[other]
                    count += 1
                links[labels[other]] += weights[e]
        totals[own] -= degrees[node]
        best, gain = own, links[own] - cost * degrees[node] * totals[own]
        for label in touched[:count]:
            offer = links[label] - cost * degrees[node] * totals[label]
            if offer > gain + 1e-12 * degrees[node]:
                best, gain = label, offer
            links[label] = 0
        totals[best] += degrees[node]
        if best == own:
            continue
        labels[node] = best
        sizes[own] -= 1
        sizes[best] += 1
        for other in others[starts[node] : starts[node + 1]]:
            if not (refines or is_queued[other] or labels[other] == best):
                queue[(head + waiting) % n], is_queued[other] = other, 1
                waiting += 1
