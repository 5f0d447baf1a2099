"""Pearson correlations between columns, over the rows that both have."""

import itertools
from typing import Any

import numpy as np

from hdgram.limits import require_memory
from hdgram.methods.arrays import Array, Matrix, dense, is_sparse, spans
from hdgram.methods.batches import Batches, InMemory
from hdgram.methods.stats.summaries import CrossProducts, Moments
from hdgram.methods.workers import Workers
from hdgram.progress import progress

_BLOCK = 512
#: With a smaller share of its cells in use, sparse products beat dense ones.
_THIN = 0.08


def correlations(a: Array, b: Array) -> Array:
    """(a's columns, b's columns). NaN where a column is constant, or under 3 rows are shared."""
    if b is a and len(a) > 20 * a.shape[1]:  # a tall table need not be copied
        return streamed_correlations(InMemory(a))
    require_memory(
        24 * a.shape[1] * b.shape[1], f"Correlating {a.shape[1]:,} features", "Choose fewer"
    )
    columns = _Columns(a)
    return _between(columns, columns if b is a else _Columns(b))


def streamed_correlations(batches: Batches) -> Array:
    """Between every two columns, in two passes."""
    moments = batches.map_reduce(Moments.of)
    p, lengths = len(moments.mean), moments.length
    require_memory(
        96 * p**2, f"Correlating {p:,} features in batches", "Choose fewer, add sample()"
    )
    if moments.count.min() == moments.count.max() > 2:  # one product will do, if none has a gap
        scatter = batches.map_reduce(lambda x: CrossProducts.of(x.astype(float, copy=False)))
        if scatter.count == moments.count[0]:
            varies = np.outer(moments.sd > 0, moments.sd > 0)
            return np.where(varies, scatter.products / lengths / lengths[:, None], np.nan)

    def summarise(x: Array) -> tuple[Array, ...]:
        seen = (~np.isnan(x)).astype(float)
        z = np.nan_to_num((x - moments.centre) / lengths, copy=False)
        return z.T @ z, seen.T @ seen, z.T @ seen, np.square(z).T @ seen

    products, count, sums, squares = batches.map_reduce(summarise)
    return _from_sums(products, count, sums, squares, sums.T, squares.T)


def strongest_correlations(x: Matrix) -> Array:
    """Each column's largest absolute correlation with another, a block at a time."""
    p = x.shape[1]
    if is_sparse(x) and x.nnz < _THIN * x.shape[0] * p:
        from hdgram.methods.stats.sparse_correlation import strongest_of_thin

        return strongest_of_thin(x)
    require_memory(x.shape[0] * p * 4, f"Correlating {p:,} features", "Choose fewer, add sample()")
    source: Any = x.tocsc() if is_sparse(x) else x
    # Columns with gaps take five products in float64. Set apart, they slow no others.
    order = np.arange(p) if is_sparse(x) else np.argsort(np.isnan(x).any(axis=0), kind="stable")
    cuts = spans(p, _BLOCK)

    def taken(places: Array | slice) -> Array:
        return dense(source[:, order[places]])

    def best(pair: tuple[int, int]) -> list[tuple[slice, Array, Array]]:
        i, j = pair
        sizes = np.abs(_between(blocks[i], blocks[j], void=0))
        if i == j:
            np.fill_diagonal(sizes, 0)
        down = sizes.max(axis=0)
        return [
            (cuts[i], sizes.max(axis=1), cuts[j].start + sizes.argmax(axis=1)),
            (cuts[j], down, cuts[i].start + (sizes == down).argmax(axis=0)),
        ]

    top, partner = np.zeros(p), np.zeros(p, int)
    with Workers() as workers:
        blocks = workers.map(lambda cut: _Columns(taken(cut), np.float32), cuts)
        pairs = list(itertools.combinations_with_replacement(range(len(cuts)), 2))
        for batch in progress(spans(len(pairs), 64), "correlations"):
            for cut, sizes, others in itertools.chain(*workers.map(best, pairs[batch])):
                better = sizes > top[cut]
                top[cut][better], partner[cut][better] = sizes[better], others[better]

        def exact(cut: slice) -> Array:
            """float32 found the partners. Their correlations are worked out again in float64."""
            a, b = taken(cut), taken(partner[cut])
            gaps = np.isnan(a) | np.isnan(b)
            a, b = (_Columns(np.where(gaps, np.nan, part)).z for part in (a, b))
            return np.abs(np.einsum("ij,ij->j", a, b))

        top = np.where(top > 0, np.concatenate(workers.map(exact, cuts)), 0)
    result = np.empty(p)
    result[order] = np.where(top > 0, np.minimum(top, 1), np.nan)
    return result


def similar_together(r: Array) -> Array:
    """SciPy's linkage of features by the size of their correlations."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    apart = np.clip(1 - np.abs(np.nan_to_num(r)), 0, 1)
    return linkage(squareform(apart, checks=False), "average", optimal_ordering=len(r) <= 600)


class _Columns:
    """Centred columns of unit length, with zero for gaps."""

    def __init__(self, x: Array, precision: type = float) -> None:
        moments = InMemory(x).map_reduce(Moments.of)
        centre, lengths = moments.centre, moments.length
        self.varies, is_whole = moments.sd > 0, (moments.count == len(x)).all()
        z = ((x - centre) / lengths).astype(precision if is_whole else float, copy=False)
        self.seen = None if is_whole else (seen := ~np.isnan(z)).astype(float)
        self.z = z if is_whole else np.where(seen, z, 0)


def _between(a: _Columns, b: _Columns, void: float = np.nan) -> Array:
    products = a.z.T @ b.z
    if a.seen is None and b.seen is None:
        products[~a.varies], products[:, ~b.varies] = void, void
        return products
    in_a, in_b = (np.ones(own.z.shape) if own.seen is None else own.seen for own in (a, b))
    sums = (a.z.T @ in_b, np.square(a.z).T @ in_b, in_a.T @ b.z, in_a.T @ np.square(b.z))
    return _from_sums(products, in_a.T @ in_b, *sums, void=void)


def _from_sums(products: Array, count: Array, *sums: Array, void: float = np.nan) -> Array:
    """From each pair's sums over the rows that it shares: of a, a², b and b²."""
    count, (sum_a, squares_a, sum_b, squares_b) = np.maximum(count, 1), sums
    spread_a, spread_b = squares_a - sum_a**2 / count, squares_b - sum_b**2 / count
    usable = (count > 2) & (spread_a > 1e-7) & (spread_b > 1e-7)
    return np.where(
        usable,
        (products - sum_a * sum_b / count) / np.sqrt(np.where(usable, spread_a * spread_b, 1)),
        void,
    )
