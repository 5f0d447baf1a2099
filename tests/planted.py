"""Data with known structure, and independent ways to score a result."""

import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter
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


NOISES = {
    "white": lambda e: e,
    "smoothed": lambda e: gaussian_filter1d(e, 4, axis=1),
    "AR(0.95)": lambda e: lfilter([1], [1, -0.95], e, axis=1),
    "random walk": lambda e: e.cumsum(axis=1),
}


def unrelated_series(kind, groups, times, p, seed):
    """Cropped from longer series, so that they share no start or edge."""
    noise = np.random.default_rng(seed).normal(size=(groups, times + 200, p))
    return NOISES[kind](noise)[:, 100:-100]


def smooth_path(times, rng, width=3):
    path = gaussian_filter1d(rng.normal(size=(times, 3)), width, axis=0)
    return path / path.std(axis=0)


def seen_by_each(groups, times, p, seed):
    """One path, which each group sees from its own angle and through its own noise."""
    path = smooth_path(times, rng := np.random.default_rng(seed))
    angles = (ortho_group.rvs(p, random_state=rng)[:3] for _ in range(groups))
    return np.array([path @ angle + rng.normal(size=(times, p)) for angle in angles])


def lab_table(signal, seed=0):
    """Scans as a lab keeps them, with the path that is planted in them at this strength."""
    rng = np.random.default_rng(seed)
    path, angle = smooth_path(160, rng, 10), ortho_group.rvs(20, random_state=rng)[:3]
    scans = []
    for subject in range(8):
        rows = rng.integers(120, 160)
        x = signal * path[:rows] @ angle + rng.normal(size=(rows, 20))
        x[rng.random(rows) < 0.04] = np.nan
        about = {"subject": 101 + subject, "group": 1 + subject % 2, "age": rng.integers(20, 70)}
        scan = pl.DataFrame(x, [f"roi{j}" for j in range(20)], orient="row")
        scan = scan.with_columns(**about, TR=pl.int_range(rows))
        scans.append(scan.filter(rng.random(rows) > 0.03))
    return pl.concat(scans), path
