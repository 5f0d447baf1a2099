"""Seeded random chains over untidy tables. `python -m tests.chains FIRST COUNT` runs many."""

import datetime as dt
import json
import random
import re
import sys
import warnings

import numpy as np
import polars as pl
import vl_convert

from hdgram import HdgramError, HdgramWarning, hd


def _at_random(x, rng, share, value):
    return np.where(rng.random(x.shape) < share, value, x)


FLAWS = [
    lambda x, rng: _at_random(x, rng, 0.15, np.nan),
    lambda x, rng: _at_random(x, rng, 0.8, 0),
    lambda x, rng: _at_random(x, rng, 1 / x.size, 1e9),
    lambda x, rng: np.where(rng.random((len(x), 1)) < 0.2, np.nan, x),
    lambda x, rng: np.where(np.arange(x.shape[1]) == 0, rng.choice([7, np.nan]), x),
    lambda x, rng: x[rng.integers(0, min(3, len(x)), len(x))],
    lambda x, rng: x * 10.0 ** rng.integers(-12, 12, x.shape[1]),
    lambda x, rng: x[:, :1] * np.arange(1, x.shape[1] + 1),
    lambda x, rng: x + 1e10,
    lambda x, rng: x.round(),
]
NAMES = [
    list("abcdefghi"),
    [f"roi{j}" for j in range(9)],
    ["x.1", "y[0]", "it's", 'a "b"', "重さ", "dim1", "n", "value", "a\\b"],
]
KINDS = [
    ["low", "mid", "high"],
    [1, 2, 3],
    [0.1, 1.0, None],
    ["", None, "a,\nb"],
    [True, False, True],
]
CLOCKS = [
    int,
    lambda i: i / 3,
    lambda i: dt.date(2024, 2, 20) + dt.timedelta(i),
    lambda i: dt.datetime(2024, 3, 31, tzinfo=dt.UTC) + dt.timedelta(hours=i),
]

#: Each `<a|b>` is a choice, and F, G and C stand for a feature, a label and any column.
STEPS = """
    filter(pl.col(F) > 1)  sample(<2|20>)  with_columns(extra=pl.col(F) * 2)  onehot('kind')
    impute('<auto|mean|median|knn|iterative|ppca|linear>')  impute(by='subject')
    normalize('<zscore|unit|robust|sphere|log1p|auto|none>')  normalize('sum', over='rows')
    reduce(dims=<1|2|3>)  reduce('<tsne|mds|ica|fa|nmf|isomap|lle|spectral|kernel_pca|pursuit>')
    reduce('<tsne|mds|classical_mds>', metric='<cosine|jaccard|hamming|manhattan>')
    reduce('mds', ordinal=True)  reduce('pursuit', index='<lda|pda>', target=G)
    reduce(['pca', 'mds'])  align(by='subject', method='<hyper|srm|procrustes|harmony>')
    cluster('<kmeans|gmm|agglomerative|spectral>', <None|2>).color('cluster')  cluster('hdbscan')
    outliers('<lof|mahalanobis>').size('outlier')  predict('<lda|qda|knn|tree|logistic>', G)
    aggregate(G)  smooth(3, by='subject')  resample(9, by='subject')  delay(1, by='subject')
    reduce('<umap|ca|mca|famd>')  reduce('classical_mds', metric='<braycurtis|gower>')
    select(top=2)  normalize('<counts|hellinger|clr>')
    cluster('leiden').label('cluster', markers=1)
    test(G, permutations=19)  factors(2)  dimensions()  unpivot()
"""
DRAWING = """
    color(C)  color(C)  color(F, limits=('2%', '98%'))  color('subject', highlight='s0')  size(C)
    opacity(C)  shape(G)  label(C)  tooltip(C)  xy(C, F)  xy(F, F, F)  xy(G, F).swarm()
    lines()  density()  hull()  ellipse()  edges()  axes()  trend('<linear|lowess>')
    boundary('<lda|knn>', G)  facet(G)  animate()  axes(C)  xy(G, F).violin()  brush()
    style(<raster=True|x_limits=(0, 2)|max_points=3>)
"""
VIEWS = """
    parallel()  splom()  scree()  correlations()  loadings()  scree(measures='eigenvalue')
    lineup(2, null=<None|'gaussian'>)  dual()  crosstab('kind', 'subject')  heatmap(<None|G>)
    tour(frames=9, dims=<1|2|3>)  tour('guided', index='<holes|lda>', frames=9)
"""


def untidy_table(pick, rng):
    rows, names = (
        pick.choice([1, 3, 6, 18, 45, 45, 90]),
        pick.choice(NAMES)[: pick.choice([1, 2, 3, 5, 9])],
    )
    subjects = np.arange(rows) % 3
    x = rng.gamma(2, size=(rows, len(names))) + subjects[:, None]
    for flaw in pick.sample(FLAWS, pick.choice([0, 1, 1, 2])):
        x = flaw(x, rng)
    clock, kinds = pick.choice(CLOCKS), pick.choice(KINDS)
    table = pl.DataFrame(x, names, orient="row").with_columns(
        subject=pl.Series([f"s{s}" for s in subjects]),
        kind=pl.Series(pick.choices(kinds, k=rows)),
        time=pl.Series([clock(row // 3) for row in range(rows)]),
    )
    return table, names


def random_chain(seed):
    """The code of a chain, and the table that it calls `table`."""
    pick = random.Random(seed)
    table, features = untidy_table(pick, np.random.default_rng(seed))
    columns = {"F": features, "G": ["kind", "subject"], "C": table.columns}
    steps, drawing, views = (re.split(r"\s{2,}", own.strip()) for own in (STEPS, DRAWING, VIEWS))
    verbs = pick.sample(steps, pick.randint(0, 2)) + pick.sample(drawing, pick.randint(0, 2))
    verbs += pick.sample(views, pick.choice([0, 0, 1]))  # two views only ever clash
    code = ".".join(
        [pick.choice(["hd(table)", "hd(table.lazy())", "hd(table, exclude='kind')"]), *verbs]
    )
    code = re.sub(r"<([^>]+)>", lambda found: pick.choice(found[1].split("|")), code)
    return re.sub(r"\b[FGC]\b", lambda found: repr(pick.choice(columns[found[0]])), code), table


def is_drawn(seed):
    """False if the chain is refused. Any other exception, a NaN or a blank chart is a failure."""
    code, table = random_chain(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", HdgramWarning)
        try:
            chart = eval(code, {"hd": hd, "pl": pl, "table": table}).to_json()
        except HdgramError:
            return False
        except Exception as error:
            error.add_note(f"seed {seed}: {code}")
            raise
    svg = vl_convert.vegalite_to_svg(json.loads(chart))
    assert not re.search(r'="[^"]*(NaN|Infinity)', svg), f"NaN from seed {seed}: {code}"
    assert re.search(r"role-mark[^>]*><(?!/)", svg), f"nothing drawn by seed {seed}: {code}"
    return True


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    print(sum(map(is_drawn, range(first, first + count))), "of", count, "chains drawn")
