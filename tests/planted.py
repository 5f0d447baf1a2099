"""Data with known structure, and independent ways to score a result."""

import numpy as np
import polars as pl
from scipy.spatial import procrustes
from scipy.stats import ortho_group
from sklearn.neighbors import NearestNeighbors


def blobs(n=300, p=6, k=3, apart=8, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(n) % k
    return rng.normal(size=(n, p)) + apart * np.eye(max(k, p))[labels, :p], labels


def spread_out(n=200, p=5, seed=0):
    """Gaussian rows with well separated principal variances."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, p)) * np.linspace(3, 1, p) @ ortho_group.rvs(p, random_state=seed)


def with_gaps(x, share, seed=0):
    return np.where(np.random.default_rng(seed).random(x.shape) < share, np.nan, x)


def rotated_copies(count, rows=50, p=5, seed=0):
    rng, base = np.random.default_rng(seed), spread_out(rows, p, seed)
    return [base @ ortho_group.rvs(p, random_state=rng) + rng.normal(0, 5, p) for _ in range(count)]


def as_subjects(matrices):
    return pl.concat(
        pl.DataFrame(x, orient="row").with_columns(
            subject=pl.lit(f"s{s}"), time=pl.int_range(len(x))
        )
        for s, x in enumerate(matrices)
    )


def neighbors(x, k=10):
    return NearestNeighbors(n_neighbors=k).fit(x).kneighbors(return_distance=False)


def recall(x, y, k=10):
    return (neighbors(x, k)[:, :, None] == neighbors(y, k)[:, None]).any(axis=2).mean()


def purity(y, labels, k=5):
    return (np.asarray(labels)[neighbors(y, k)] == np.asarray(labels)[:, None]).mean()


def disparity(a, b):
    return procrustes(a, b)[2]
