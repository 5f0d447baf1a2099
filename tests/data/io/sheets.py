"""Made-up numbers, and ways to write them as lines."""

import numpy as np

X = np.random.default_rng(0).normal(8, 1, (30, 4)).round(3)
COUNTS = np.random.default_rng(1).poisson(50, (40, 4))


def rows(x, label="g{}", separator=","):
    return [
        separator.join([*filter(None, [label.format(i)]), *map(str, r)]) for i, r in enumerate(x)
    ]


def about(spec, column):
    return spec.dimensions().collect()[column].to_list()
