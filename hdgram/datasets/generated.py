"""Made-up tables with planted structure."""

import numpy as np
import polars as pl

from hdgram.data.examples import example
from hdgram.data.names import numbered
from hdgram.methods.arrays import polar


@example
def subjects(seed: int = 0) -> pl.DataFrame:
    """Eight generated `subject`s in two `group`s: 40 features at 120 `time` points, 5% missing.

    All follow one looping path, from which the patients stray halfway. Each subject's features
    hold that path in an orientation and at a position of their own, so only alignment shows it.
    """
    rng, count, steps, width = np.random.default_rng(seed), 8, 120, 40
    phase = np.linspace(0, 1.7 * np.pi, steps)
    path = np.column_stack(
        [np.cos(phase), np.sin(phase), 0.3 * np.cos(3 * phase), 0.3 * np.sin(3 * phase)]
    )
    detour = np.outer(np.exp(-(((phase - phase.mean()) / 0.55) ** 2)), [1.1, -0.5, 0, 0])
    blocks = []
    for subject in range(count):
        own = path + detour * (subject >= count // 2)
        mixed = own @ polar(rng.normal(size=(4, width))) + rng.normal(0, 0.25, width)
        blocks.append(10 * mixed + rng.normal(0, 0.35, mixed.shape))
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
