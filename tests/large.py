"""A table and chains that the tests of scans and of Dask share."""

import numpy as np
import polars as pl

from tests.planted import blobs, with_gaps

X, LABELS = blobs(30_000, 8)
FRAME = pl.DataFrame(
    with_gaps(X * np.linspace(1, 2, 8), 0.01), orient="row", nan_to_null=True
).with_columns(kind=pl.Series(["a", "b", "c"]).gather(LABELS), serial=pl.int_range(30_000))
CHAINS = {
    "scaled": lambda s: (
        s.filter("column_0 > 0").with_columns(twice="2 * column_1").normalize("unit").impute("mean")
    ),
    "pca": lambda s: s.onehot("kind").normalize().impute().reduce(dims=3).filter("dim1 > 0"),
    "sample": lambda s: s.sample(500).impute("ppca").normalize("sphere"),
    "each group": lambda s: s.normalize(by="kind").impute(by="kind").reduce(by="kind"),
    "words": lambda s: (
        s.with_columns(text="kind || 'x the w' || (serial % 7) || ' w' || (serial % 3)")
        .vectorize("text")
        .filter("w1 > 0")
    ),
    "factors": lambda s: s.normalize().factors(3),
    "groups": lambda s: s.normalize().aggregate("kind"),
    "sums": lambda s: (
        s.filter("serial > 12000")
        .with_columns(late="serial > 20000", steady="UPPER(kind)", drifting="serial > 25000")
        .aggregate(["late", "kind"], "sum")
    ),
}


def raster_of(spec):
    return next(spec._scene().figure.plots()).layers[0].rows.text[0]
