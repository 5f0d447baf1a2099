"""The sweep's data: heavy-tailed clusters in time, which nothing was tuned on."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import sparse

#: A larger table would not fit in memory twice, and comes sparse, as it does from a sequencer.
DENSE_CELLS = 500_000_000


@dataclass
class Cells:
    """The parts of an AnnData. That package would hold pandas, a peer, to an older version."""

    X: sparse.csr_array
    obs: pd.DataFrame
    var: pd.DataFrame
    var_names: list[str]


@lru_cache(4)
def table(rows, width, gaps=False):
    rng = np.random.default_rng(7)
    kind = rng.integers(5, size=rows)
    keys = pd.DataFrame(
        {
            "kind": np.array(list("abcde"))[kind],
            "subject": np.arange(rows) % 4,
            "time": np.arange(rows) // 4,
        }
    )
    names, centres = [f"f{j}" for j in range(width)], rng.normal(0, 2, (5, width))
    if rows * width > DENSE_CELLS:
        x = sparse.random_array((rows, width), density=0.01, format="csr", rng=rng)
        x.data = np.abs(x.data + centres[kind.repeat(np.diff(x.indptr)), x.indices] ** 3)
        if gaps:
            x.data[rng.random(x.nnz) < 0.05] = np.nan
        return Cells(x, keys, pd.DataFrame(index=names), names)
    x = rng.laplace(size=(rows, width))
    for label, centre in enumerate(centres):
        np.add(x, centre, out=x, where=(kind == label)[:, None])
    np.abs(x, out=x)
    if gaps:
        x[rng.random(x.shape, np.float32) < 0.05] = np.nan
    return pd.concat([keys, pd.DataFrame(x, columns=names)], axis=1)


def features(data):
    return data.X if isinstance(data, Cells) else data.iloc[:, 3:]


def keys(data):
    return data.obs if isinstance(data, Cells) else data
