"""How often `align` calls noise shared, and how often it finds a planted path, in 100 seeds."""

from hdgram import hd
from tests.planted import NOISES, seen_by_each, unrelated_series

SEEDS = range(100)


def is_shared(spec):
    return spec.align().quality()["p_value"].item() <= 0.01


if __name__ == "__main__":
    for groups in (2, 3, 10):
        for kind in NOISES:
            specs = [hd(unrelated_series(kind, groups, 100, 10, seed)) for seed in SEEDS]
            embedded = sum(is_shared(spec.reduce("tsne")) for spec in specs)
            print(groups, kind, sum(map(is_shared, specs)), "after t-SNE", embedded, flush=True)
        print(
            groups, "planted", sum(is_shared(hd(seen_by_each(groups, 100, 10, s))) for s in SEEDS)
        )
