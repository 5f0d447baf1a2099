"""Whatever parts a sheet is written with, and however it is cut in blocks, its table comes back."""

import csv
import gzip
import io
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hdgram import hd
from hdgram.data.files import blocks
from hdgram.data.files.sheet import rows

NOTES = [
    [],
    ["# made by a tool, version 2"],
    ['!Series_title\t"A, b"', "^SAMPLE = 1"],
    ["% 1", "Title", ""],
]
CLOSING = [[], ["!table_end"], ["", "Source: our own survey"], ["# 3 rows skipped"]]


def names(kind, count, rng):
    return {
        "words": [f"s{j}" for j in range(count)],
        "wavelengths": (400 + np.cumsum(rng.uniform(1, 9, count))).round(2).tolist(),
        "numbers": (rng.permutation(count) + 101).tolist(),
    }[kind]


@settings(max_examples=250)
@given(st.data())
def test_random_sheets(tmp_path_factory, data):
    def one(*choices):
        return data.draw(st.sampled_from(choices))

    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    height, width = one(9, 40, 150), one(4, 9, 25)
    x = one(rng.normal(size=(height, width)).round(4), rng.poisson(4, (height, width)) * 1.0)
    x[rng.random(x.shape) < one(0, 0.03)] = np.nan
    x[0], x[-1, -1] = np.nan_to_num(x[0]), one(1, 0.25)
    separator, decimal = one((",", "."), ("\t", "."), (";", ","), ("\t", ","), ("|", "."))
    gap, transposes = one("", "NA", "?", "n.d."), one(False, True)
    header = names(one("words", "wavelengths", "numbers"), width, rng)
    labels = [f"{stem}{i}" for stem in [one("g", 'a "b", ', "two\nlines ")] for i in range(height)]
    annotations = {
        f"note {'ab'[n]}": rng.choice(["hay", "oats"], width).tolist() for n in range(one(0, 1, 2))
    }

    def spelt(value):
        return (
            value
            if isinstance(value, str)
            else gap
            if np.isnan(value)
            else f"{value:g}".replace(".", decimal)
        )

    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=separator,
        lineterminator="\n",
        quoting=one(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
    )
    text.writelines(f"{line}\n" for line in one(*NOTES))
    writer.writerows(
        [["id", *map(spelt, header)], *([name, *cells] for name, cells in annotations.items())]
    )
    for i, (label, row) in enumerate(zip(labels, x, strict=True)):
        text.write(one("", "\n", "# a comment\n") if i == height - 3 else "")
        writer.writerow([label, *map(spelt, row)])
    text.writelines(f"{line}\n" for line in one(*CLOSING))
    content = text.getvalue().replace("\n", one("\n", "\r\n")).encode(one("utf-8", "utf-16"))
    path = tmp_path_factory.mktemp("sheet") / "t.txt"
    path.write_bytes(one(bytes, gzip.compress)(content))

    small = {"SMALLEST": one(1, 300), "LARGEST": 2_000, "_MIN_BYTES_PER_COLUMN": 1}
    with patch.multiple(blocks, **small), patch.object(rows, "_MAX_HEAD_ROWS", 30):
        spec = hd(path, transpose=transposes)
        table = spec.collect()
        about = table if transposes else spec.dimensions().collect()
    np.testing.assert_array_equal(spec.to_numpy(), x.T if transposes else x)
    assert (list(spec.fit().features) if transposes else table["id"].to_list()) == labels
    assert about["sample" if transposes else "dimension"].to_list() == list(map(spelt, header))
    assert {name: about[name].to_list() for name in annotations} == annotations
