import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from PIL import Image

from hdgram import datasets, hd
from tests.drawn import Drawn

COUNTS = scipy.sparse.csr_array(np.random.default_rng(0).poisson(0.3, (120, 40)))


def scattered(rows):
    return np.random.default_rng(0).normal(size=(rows, 2))


def test_a_gene_is_a_ramp_of_its_corrected_value_and_does_not_move_the_map():
    cells = hd(COUNTS).normalize("sum", over="rows", total=100).normalize("log1p")
    drawn = Drawn(cells.normalize().color("x3"))
    shown = sorted(
        float(value) for row in drawn.spoken() for name, value in row.items() if "x3" in name
    )
    np.testing.assert_allclose(shown, np.sort(cells.to_numpy()[:, 2]), atol=1e-3)
    assert len(drawn.items("rect", "legend-gradient")) == 1
    assert "then log(1 + x))" in " ".join(drawn.texts("legend-title"))
    np.testing.assert_array_equal(cells.color("x3").reduce().to_numpy(), cells.reduce().to_numpy())


def test_high_values_of_a_mostly_zero_feature_are_on_top():
    spoken = Drawn(hd(COUNTS).color("x3", limits=("2%", "98%"))).spoken()
    values = [float(row["x3"]) for row in spoken]
    assert values == sorted(values) and values[-1] > 0


def test_scaling_a_column_leaves_its_units_in_the_tooltip():
    wine = datasets.wine()
    spoken = Drawn(hd(wine).normalize().tooltip("proline")).spoken()
    assert sorted(float(row["proline"].replace(",", "")) for row in spoken) == sorted(
        wine["proline"]
    )


def test_a_few_doses_get_a_keyed_colour_each():
    drawn = Drawn(hd(scattered(40)).color(np.tile([0.01, 0.1, 1, 2], 10)))
    assert list(map(float, drawn.legend)) == [0.01, 0.1, 1, 2]
    assert len(set(drawn.fills())) == 4


def test_a_series_pairs_by_its_index():
    names = [f"s{i}" for i in range(12)]
    table = pd.DataFrame(scattered(12), names, ["a", "b"])
    side = pd.Series(np.repeat(["left", "right"], 6), names, name="side")
    assert hd(table).color(side.sort_index()).to_json() == hd(table).color(side).to_json()


def test_a_series_that_only_counts_its_rows_pairs_by_position():
    table = pd.DataFrame(scattered(12), range(100, 112), ["a", "b"])
    side = pd.Series(np.repeat(["left", "right"], 6), name="side")
    assert hd(table).color(side).to_json() == hd(table).color(side.set_axis(table.index)).to_json()


def test_the_legend_of_a_highlight_lists_what_is_highlighted():
    kinds = np.repeat([f"kind {i}" for i in range(127)], 2)
    palette = {"kind 100": "#ff0000", "kind 126": "#0000ff"}
    drawn = Drawn(hd(scattered(254)).color(kinds, palette, highlight=list(palette)))
    assert drawn.legend[:2] == list(palette) and len(drawn.legend) <= 3
    assert set(drawn.fills()[-4:]) == set(palette.values())


def test_a_raster_draws_highlighted_rows_on_top(tmp_path):
    x, kinds = scattered(50_000), np.where(np.arange(50_000) < 10, "rare", "common")
    x[:10] /= 2
    chart = hd(x).color(kinds, {"rare": "#ff0000"}, highlight="rare").style(legend=False)
    red, green, _ = np.asarray(Image.open(chart.save(tmp_path / "c.png")).convert("RGB"), int).T
    assert (red - green > 100).sum() > 100


def test_a_minute_is_sixty_seconds_exactly():
    minutes = pl.duration(minutes="n", time_unit="ns")
    frame = pl.DataFrame({"n": [1, 2], "v": [1.0, 2]})
    assert hd(frame).with_columns(wait=minutes).collect()["wait"].to_list() == [60, 120]


def test_a_duration_says_its_unit():
    frame = pl.DataFrame({"wait": [dt.timedelta(hours=1), dt.timedelta(hours=2)], "v": [1.0, 2]})
    assert "wait (s)" in Drawn(hd(frame).xy("wait", "v")).texts("axis-title")


@pytest.mark.parametrize("channel", ["size", "opacity"])
def test_one_category_has_a_size_and_an_opacity(channel):
    items = Drawn(
        getattr(hd(datasets.iris()).filter("species = 'setosa'"), channel)("species")
    ).items()
    assert len(items) == 50 and all(item[channel] > 0 for item in items)


def test_rows_beyond_the_limits_are_not_in_the_chart():
    table = {"a": [0, 0.1, 0.2, 50], "b": [0, 0.2, 0.1, 50], "who": ["p", "q", "r", "hidden"]}
    chart = hd(table).tooltip("who").style(x_limits=(-1, 1))
    assert "hidden" not in chart.to_json() and Drawn(chart).count() == 3
