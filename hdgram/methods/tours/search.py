"""Find the frame that an index likes best, and the way there (Cook and others, 1995)."""

from functools import partial
from typing import Any

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, group_means, polar, sampled_rows
from hdgram.methods.supervised.accuracy import Accuracy
from hdgram.methods.tours import indices
from hdgram.methods.tours.frames import Geodesic, random_frames
from hdgram.methods.tours.indices import Index, SmoothIndex, SolvedIndex
from hdgram.progress import progress
from hdgram.records.wording import value_words

_STARTS = 16
_FOLDS, _JUDGED_ROWS = 5, 10_000
#: Indices are judged on a seeded sample of at most this many rows, by how their cost grows.
_MAX_ROWS = {
    "dcor": 300,
    "stringy": 150,
    "splines": 2_000,
    "holes": 20_000,
    "cmass": 20_000,
    "skewness": 20_000,
}


def make_index(
    index: Any, x: Array, d: int, classes: Array | None, penalty: float | None, seed: int
) -> Index:
    """The index on centred rows, scaled by one factor so that z-scores stay as they are."""
    if callable(index):
        return indices.OfView(x - x.mean(axis=0, dtype=float), index)
    if len(x) < 3:
        raise HdgramError(f"index={index!r} needs three rows or more, and there are {len(x)}.")
    x = _scaled(x)
    if index in ("lda", "pda"):
        if classes is None:
            raise HdgramError(
                f"index={index!r} needs classes. Name their column with target=, or color() by it."
            )
        known, penalty = classes >= 0, penalty_for(index, penalty)
        count = len(np.unique(classes[known]))
        if not penalty and count > 1 and known.sum() - count < x.shape[1]:
            raise HdgramError(
                "With so few rows beside the features, lda separates any classes. Use index='pda'."
            )
        return indices.Discriminant(x[known], classes[known], penalty)
    if index in ("dcor", "splines") and d != 2:
        raise HdgramError(f"index={index!r} compares two axes, so it needs dims=2.")
    x = x[sampled_rows(len(x), _MAX_ROWS[index], seed)]
    smooth: dict[str, Any] = {
        "holes": indices.Holes,
        "cmass": partial(indices.Holes, sign=-1),
        "skewness": indices.Skewness,
    }
    return (
        smooth[index](x)
        if index in smooth
        else indices.OfView(x, getattr(indices, index), is_planar=index == "stringy")
    )


def held_out_accuracy(
    index: str, x: Array, d: int, classes: Array, penalty: float | None, seed: int,
    subjects: Array | None = None,
) -> Accuracy:  # fmt: skip
    """Of each row's nearest class mean, in the view that was found without the row's fold."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(classes >= 0))[:_JUDGED_ROWS]
    rows = rows[np.argsort(classes[rows], kind="stable")]  # so that each fold has every class
    units = rows if subjects is None else subjects[rows]
    _, firsts, which = np.unique(units, return_index=True, return_inverse=True)
    x, y, folds = _scaled(x)[rows], classes[rows], firsts.argsort().argsort()[which] % _FOLDS
    guesses = np.empty(len(y), int)
    for held in (folds == fold for fold in np.unique(folds)):
        known, which = np.unique(y[~held], return_inverse=True)
        guesses[held] = known[0]
        if len(known) > 1:
            view = x @ indices.Discriminant(x[~held], which, penalty_for(index, penalty)).best(d)
            means = group_means(view[~held], which)
            within = view[~held] - means[which]
            spread = within.T @ within + 1e-12 * np.square(view).sum() * np.eye(view.shape[1])
            away = view[held, None] - means
            guesses[held] = known[np.vecdot(away @ np.linalg.pinv(spread), away).argmin(axis=1)]
    return Accuracy.of(y, guesses)


def _scaled(x: Array) -> Array:
    x = x - x.mean(axis=0, dtype=float)
    return x / (np.sqrt(x.var(axis=0, ddof=1).mean()) or 1)


def penalty_for(index: str, given: float | None) -> float:
    return 0 if index == "lda" else 0.2 if given is None else given


def search(index: Index, p: int, d: int, seed: int, start: Array | None = None) -> list[Array]:
    """Ever better frames, well apart, from a random start (or `start`) to the best one found."""
    rng = np.random.default_rng(seed)
    starts = random_frames(rng, _STARTS, p, d)
    if start is not None:
        starts[0] = start
    if isinstance(index, SolvedIndex):
        trail = [starts[0], index.best(d)]
    elif isinstance(index, SmoothIndex):
        trail = _gradient_ascent(index, starts)
    else:
        trail = _random_search(index, starts[0], rng)
    kept = [trail[0] if start is None else start]
    for frame in trail[:-1]:
        if (
            min(np.linalg.norm(Geodesic(frame, other).angles) for other in (kept[-1], trail[-1]))
            > 0.35
        ):
            kept.append(frame)
    return [*kept, trail[-1]]


def _gradient_ascent(index: SmoothIndex, frames: Array) -> list[Array]:
    """Projected gradient ascent from all starts at once, with Barzilai-Borwein steps."""

    def slopes(frames: Array) -> tuple[Array, Array]:
        values, gradients = index.with_gradients(frames)
        inner = frames.mT @ gradients
        return values, gradients - frames @ (inner + inner.mT) / 2

    frames, (values, ascents) = frames.copy(), slopes(frames)
    steps, history = np.ones(len(frames)), [frames.copy()]
    for _ in range(300):
        sizes = np.linalg.norm(ascents, axis=(1, 2))
        if not len(own := np.flatnonzero((sizes > 1e-6) & (steps > 1e-8))):
            break
        steps[own] = np.minimum(steps[own], 0.5 / sizes[own])
        tried = polar(frames[own] + steps[own, None, None] * ascents[own])
        new_values, new_ascents = slopes(tried)
        better = new_values >= values[own] + 1e-4 * steps[own] * sizes[own] ** 2
        moved = tried - frames[own]
        curvature = np.abs(np.sum(moved * (new_ascents - ascents[own]), axis=(1, 2)))
        steps[own] = np.where(
            better, np.square(moved).sum(axis=(1, 2)) / (curvature + 1e-300), steps[own] / 4
        )
        frames[own[better]], values[own[better]], ascents[own[better]] = (
            tried[better],
            new_values[better],
            new_ascents[better],
        )
        history.append(frames.copy())
    return [each[values.argmax()] for each in history]


def _random_search(index: Index, start: Array, rng: np.random.Generator) -> list[Array]:
    """Try frames around the best so far, within a radius that shrinks."""
    p, d = start.shape
    trail, best = [start], index.values(start[None])[0]
    for radius in progress(np.r_[np.full(15, 10.0), np.geomspace(1, 0.01, 85)], "search"):
        tried = polar(trail[-1] + radius * rng.normal(size=(10, p, d)) / np.sqrt(p))
        if (values := index.values(tried)).max() > best:
            trail.append(tried[values.argmax()])
            best = values.max()
    return trail


def index_name(index: Any) -> str:
    return (
        value_words("index", index)
        if isinstance(index, str)
        else getattr(index, "__name__", "custom")
    )
