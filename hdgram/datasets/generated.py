"""Made-up tables with planted structure."""

import numpy as np
import polars as pl

from hdgram.data.examples import example
from hdgram.data.names import numbered
from hdgram.methods.arrays import Array, polar
from hdgram.records.kinds import Whole
from hdgram.shapes import shape_generator


@example
def subjects(seed: int = 0) -> pl.DataFrame:
    """Eight generated `subject`s in two `group`s: 40 features at 120 `time` points, 5% missing.

    All follow one open, winding path, on which the patients go once round a loop halfway. Each
    subject's features hold that path in an orientation and at a position of their own, so only
    alignment shows it.
    """
    rng, count, steps, width = np.random.default_rng(seed), 8, 120, 40
    time = np.linspace(0, 1, steps)

    def bend(middle: float, length: float) -> Array:
        """A heading that turns by one radian about this time."""
        rate = np.exp(-(((time - middle) / length) ** 2))
        return np.cumsum(rate) / rate.sum()

    winding = np.sin(
        np.pi * np.column_stack([9 * time**1.4, 13 * (1 - time) ** 1.3, 7 * time**0.8])
    )
    blocks = []
    for subject in range(count):
        heading = 1.2 * (bend(0.15, 0.08) - bend(0.85, 0.08))
        heading += 2 * np.pi * bend(0.5, 0.15) * (subject >= count // 2)
        path = np.column_stack([np.cos(heading), np.sin(heading)]).cumsum(axis=0)
        mixed = np.hstack([path, winding * [1.2, 1.2, 3]]) @ polar(rng.normal(size=(5, width)))
        blocks.append(mixed + rng.normal(0, 4, width) + rng.normal(0, 0.25, mixed.shape))
    x = np.vstack(blocks).round(3)
    x[rng.random(x.shape) < 0.05] = np.nan
    keys = {
        "subject": np.repeat(numbered("s", count), steps),
        "group": np.repeat(["control", "patient"], count // 2 * steps),
        "time": np.tile(np.arange(steps), count),
    }
    return pl.DataFrame(
        {**keys, **dict(zip(numbered("f", width), x.T, strict=True))}, nan_to_null=True
    )


@example
def trials(seed: int = 0) -> pl.DataFrame:
    """Six generated `subject`s reach for three `target`s: 20 units at 25 `time`s in each `trial`.

    Each subject does 24 trials in an order of its own, and its units hold the three paths in an
    orientation of their own.
    """
    rng, count, repeats, steps, width = np.random.default_rng(seed), 6, 8, 25, 20
    time = np.linspace(0, 1, steps)
    angles = 2 * np.pi * (np.arange(3)[:, None] / 3 + time / 4)
    reach = 4 * np.sin(np.pi * time**0.8)
    paths = np.stack([reach * np.cos(angles), reach * np.sin(angles)], axis=2)
    targets = np.array([rng.permutation(np.arange(3).repeat(repeats)) for _ in range(count)])
    x = np.vstack([paths[own] @ polar(rng.normal(size=(2, width))) for own in targets])
    x = (x + rng.normal(0, 0.4, x.shape)).reshape(-1, width).round(3)
    keys = {
        "subject": np.repeat(numbered("s", count), targets.shape[1] * steps),
        "trial": np.tile(np.arange(1, targets.shape[1] + 1).repeat(steps), count),
        "target": np.array(["left", "middle", "right"])[targets].repeat(steps),
        "time": np.tile(20 * np.arange(steps), targets.size),
    }
    return pl.DataFrame({**keys, **dict(zip(numbered("unit", width), x.T, strict=True))})


@example
def countries(seed: int = 0) -> pl.DataFrame:
    """Forty invented countries every fifth `year`: `region`, `income`, `life` and `population`."""
    rng, count, years = np.random.default_rng(seed), 40, np.arange(1960, 2025, 5)
    region = np.arange(count) % 4
    growth = rng.normal((0.05 + 0.035 * region)[:, None], 0.07, (count, len(years))).cumsum(axis=1)
    wealth = rng.normal(9 - 0.8 * region, 0.5)[:, None] + growth
    life = 86 - 60 * np.exp(-(wealth - 5) / 2.2) + rng.normal(0, 2, (count, 1))
    people = rng.lognormal(16.5, 1.1, (count, 1)) * np.exp(
        np.outer(0.004 + 0.005 * region, years - 1960)
    )
    return pl.DataFrame(
        {
            "country": np.repeat(numbered("Country ", count), len(years)),
            "region": np.array(["North", "West", "South", "East"])[region].repeat(len(years)),
            "year": np.tile(years, count),
            "income": np.exp(wealth).ravel().round(),
            "life": life.ravel().round(1),
            "population": people.ravel().round(-3),
        }
    )


@example
def brain_regions(info: bool = False, seed: int = 0) -> pl.DataFrame:
    """83 generated people × 357 features: 45 regions × 7 measures, and 42 test scores.

    Each region's measures share a factor, as do each measure's regions. Memory scores follow
    region 1, and speed scores follow thickness. With `info`, the table about the features:
    `dimension`, `region`, `measure` and `test`.
    """
    rng, people = np.random.default_rng(seed), 83
    regions = numbered("region", 45)
    measures = ("volume", "area", "thickness", "curvature", "intensity", "folding", "depth")
    tests = [(test, f"{test}_{n}") for test in ("memory", "speed", "verbal") for n in range(1, 15)]
    rows = [
        (f"{region}_{measure}", region, measure, None) for region in regions for measure in measures
    ]
    about = pl.DataFrame(
        [*rows, *((name, None, None, test) for test, name in tests)],
        dict.fromkeys(("dimension", "region", "measure", "test"), pl.String), orient="row",
    )  # fmt: skip
    if info:
        return about
    by_region, by_measure = rng.normal(size=(people, 45, 1)), rng.normal(size=(people, 1, 7))
    anatomy = by_region + 0.6 * by_measure + 0.6 * rng.normal(size=(people, 45, 7))
    abilities = np.column_stack([by_region[:, 0], by_measure[:, :, 2], rng.normal(size=people)])
    scores = abilities.repeat(14, axis=1) + 0.8 * rng.normal(size=(people, 42))
    x = np.hstack([anatomy.reshape(people, -1), scores])
    frame = pl.DataFrame(
        (x * rng.lognormal(1, 0.5, 357) + 50).round(2), about["dimension"].to_list(), orient="row"
    )
    return frame.select(
        pl.Series("subject", numbered("p", people)),
        pl.Series("sex", rng.choice(["F", "M"], people)),
        pl.all(),
    )


@example
def blobs(clusters: int = 3, dims: int = 10, n: int = 600, seed: int = 0) -> pl.DataFrame:
    """Gaussian clusters of unequal spread, and each row's `blob`. One is pure noise."""
    rng = shape_generator("blobs", n, seed, dims, 1)
    blob = np.arange(n) % Whole(1, 1_000).check(clusters, "blobs(clusters=…)")
    centres = rng.normal(size=(clusters, dims))
    nearest = np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(clusters, 1)].min(
        initial=np.inf
    )
    x = (
        centres[blob] * 7 / nearest
        + rng.normal(size=(n, dims)) * np.linspace(1, 0.4, clusters)[blob, None]
    )
    return _labelled(x, "blob", np.array(numbered("blob ", clusters))[blob])


@example
def ring(seed: int = 0) -> pl.DataFrame:
    """Two tight clusters inside a ring, in three dimensions, and each row's `part`."""
    rng = np.random.default_rng(seed)
    angles = rng.uniform(0, 2 * np.pi, 400)
    outer = 6 * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(400)])
    x = np.vstack([outer, np.repeat([[-1.8, 0, 0], [1.8, 0, 0]], 100, axis=0)]) + rng.normal(
        0, 0.35, (600, 3)
    )
    return _labelled(x, "part", np.repeat(["ring", "left", "right"], [400, 100, 100]))


@example
def hidden_outlier(seed: int = 0) -> pl.DataFrame:
    """Six features that nearly sum to zero. The `odd` row does not, though no pair shows it."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(400, 6))
    x -= 0.88 * x.mean(axis=1, keepdims=True)
    x[0] = 0.8
    return _labelled(x, "row", np.repeat(["odd", "usual"], [1, 399]))


@example
def film(seed: int = 0) -> pl.DataFrame:
    """A generated film, and a brain's response to it: two `dataset`s with features of their own.

    The film has 64 pixels at each of 240 frames. The brain has 30 voxels, sampled a third as often
    and six frames late. Each leaves the other's columns empty.
    """
    rng, frames = np.random.default_rng(seed), np.arange(240.0)
    waves = rng.uniform(0.02, 0.12, (2, 5, 1)), rng.uniform(0, 6, (2, 5, 1))

    def story(times: Array) -> Array:
        return np.sin(waves[0] * times + waves[1]).sum(axis=0).T

    scans = np.linspace(0, 239, 80)
    pixels = story(frames) @ polar(rng.normal(size=(5, 64)))
    voxels = 3 * story(scans - 6) @ polar(rng.normal(size=(5, 30))) + rng.normal(0, 0.1, (80, 30))
    sources = (("film", "pixel", frames, pixels), ("brain", "voxel", scans, voxels))
    return pl.concat(
        (
            pl.DataFrame(
                {
                    "dataset": [name] * len(times),
                    "position": range(len(times)),
                    "time": times,
                    **dict(zip(numbered(stem, x.shape[1]), x.T, strict=True)),
                }
            )
            for name, stem, times, x in sources
        ),
        how="diagonal",
    )


@example
def weather(seed: int = 0) -> pl.DataFrame:
    """Four fields on a 24 × 24 grid of `east` and `north`, with a storm that none shows alone."""
    rng, (east, north) = np.random.default_rng(seed), np.indices((24, 24)).reshape(2, -1)
    storm = np.exp(-((east - 15) ** 2 + (north - 8) ** 2) / 14)
    causes = np.column_stack([north / 8, np.sin(east / 3), np.cos((east + north) / 4), 1.2 * storm])
    x = causes @ polar(rng.normal(size=(4, 4))) + rng.normal(0, 0.04, causes.shape)
    return pl.DataFrame(
        {
            "east": east,
            "north": north,
            **dict(zip(("pressure", "warmth", "wind", "rain"), x.T, strict=True)),
        }
    )


def _labelled(x: Array, name: str, labels: Array) -> pl.DataFrame:
    return pl.DataFrame(x.round(4), list(numbered("x", x.shape[1])), orient="row").with_columns(
        pl.Series(name, labels)
    )
