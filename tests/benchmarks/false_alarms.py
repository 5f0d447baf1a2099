"""How often each claim is made of noise, and how often `align` finds a planted path."""

import numpy as np
import polars as pl

from hdgram import hd
from tests.planted import NOISES, seen_by_each, unrelated_series

SEEDS = range(100)
P_VALUES = ("p_value", "dispersion_p_value", "adjusted_dispersion_p_value", "depth_p_value")


def is_shared(spec):
    return spec.align().quality()["p_value"].item() <= 0.01


def alignment():
    """In 100 seeds, at p ≤ 0.01."""
    for groups in (2, 3, 10):
        for kind in NOISES:
            specs = [hd(unrelated_series(kind, groups, 100, 10, seed)) for seed in SEEDS]
            embedded = sum(is_shared(spec.reduce("tsne")) for spec in specs)
            print(groups, kind, sum(map(is_shared, specs)), "after t-SNE", embedded, flush=True)
        print(
            groups, "planted", sum(is_shared(hd(seen_by_each(groups, 100, 10, s))) for s in SEEDS)
        )


def unrelated_sites(sizes, visits, seed):
    """Counts of 30 species at sites that differ, in ways that have no tie to group or depth."""
    rng, site = np.random.default_rng(seed), np.arange(sum(sizes)).repeat(visits)
    counts = rng.poisson(rng.gamma(1, 3, (sum(sizes), 30))[site])
    group, depth = np.arange(len(sizes)).repeat(sizes), rng.normal(size=sum(sizes))
    return pl.DataFrame(counts).with_columns(site_id=site, group=group[site], depth=depth[site])


def ordination():
    """In 200 seeds, at p ≤ 0.05."""
    for sizes, visits in (((15, 15), 1), ((5, 25), 1), ((3, 5, 6, 6), 1), ((6, 6), 4)):
        specs = (hd(unrelated_sites(sizes, visits, seed), seed=seed) for seed in range(200))
        maps = (spec.reduce("classical_mds", metric="braycurtis") for spec in specs)
        found = pl.concat(own.test("group").axes("depth").quality() for own in maps)
        print(sizes, visits, {name: (found[name] <= 0.05).sum() for name in P_VALUES}, flush=True)


if __name__ == "__main__":
    ordination()
    alignment()
