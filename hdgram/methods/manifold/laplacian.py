"""The smoothest functions on a graph, which spectral embedding and clustering draw on."""

import numpy as np
from scipy.sparse import csgraph, csr_array, diags_array, eye_array
from scipy.sparse.linalg import LinearOperator, eigsh, splu

from hdgram.methods.arrays import Array, peak_signs
from hdgram.methods.workers import interruptibly

#: A graph wider than this is thin, so it factorises cheaply and iterates slowly.
_MANY_HOPS = 25
_FEW_ROWS = 150
#: Added to the diagonal, since the matrices themselves are singular.
_SHIFT = 1e-11


def smoothest_modes(adjacency: csr_array, count: int, seed: int) -> Array:
    """(rows, count): the random walk's leading eigenvectors, after the constant one."""
    n, rng = adjacency.shape[0], np.random.default_rng(seed)
    roots = np.sqrt(adjacency.sum(axis=1))
    walk = diags_array(1 / roots) @ adjacency @ diags_array(1 / roots)
    # Each separate part has a constant mode of its own, which iteration could not tell apart.
    parts, labels = csgraph.connected_components(adjacency, directed=False)
    sizes = np.sqrt(np.bincount(labels, roots**2))
    flat = csr_array((roots / sizes[labels], (np.arange(n), labels)))
    mixtures = np.column_stack([sizes, rng.normal(size=(parts, min(parts - 1, count)))])
    modes = flat @ np.linalg.qr(mixtures).Q[:, 1:]
    if rest := count - modes.shape[1]:
        hops = csgraph.dijkstra(
            adjacency,
            indices=np.unique(labels, return_index=True)[1],
            unweighted=True,
            min_only=True,
        )
        if n <= max(_FEW_ROWS, 4 * count) or hops.max() > _MANY_HOPS:
            found = lowest_eigenvectors(eye_array(n) - walk, parts + rest, seed)[:, parts:]
        else:
            rows = flat.T.tocsr()
            beyond = LinearOperator(
                (n, n), lambda v: walk @ v - 2 * (flat @ (rows @ v)), dtype=float
            )
            found = eigsh(beyond, rest, which="LA", tol=1e-9, rng=rng)[1][:, ::-1]
        modes = np.hstack([modes, found])
    modes = modes / roots[:, None]
    return modes * peak_signs(modes.T)


def lowest_eigenvectors(matrix: csr_array, count: int, seed: int) -> Array:
    """Of a sparse matrix with no negative eigenvalue, as columns from the lowest up."""
    if matrix.shape[0] <= max(_FEW_ROWS, 4 * count):
        return np.linalg.eigh(matrix.toarray()).eigenvectors[:, :count]
    shifted = (matrix + _SHIFT * eye_array(matrix.shape[0])).tocsc()
    # Told that it is symmetric and needs no pivots, SuperLU fills in far fewer cells.
    factors = interruptibly(
        lambda: splu(shifted, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    )
    inverse = LinearOperator(matrix.shape, factors.solve, dtype=float)
    values, vectors = eigsh(matrix, count, sigma=-_SHIFT, OPinv=inverse, tol=1e-9, rng=seed)
    return vectors[:, np.argsort(values)]
