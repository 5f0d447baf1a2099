import datetime as dt

import matplotlib
import numpy as np
import polars as pl
import pytest
import seaborn
from PIL import ImageColor
from scipy.spatial.distance import pdist

from hdgram import HdgramError, datasets, hd
from hdgram.scene.scales import palettes
from hdgram.scene.scales.distinct import as_seen
from tests.drawn import GREY, Drawn
from tests.planted import spread_out

X = spread_out(3, 2)
IRIS = hd(datasets.iris())


def colors(spec):
    drawn = Drawn(spec)
    return dict(
        zip(drawn.legend, (item["fill"] for item in drawn.items(role="legend-symbol")), strict=True)
    )


def test_a_missing_colour_is_grey_and_in_the_legend():
    drawn = Drawn(hd(X).color([1, None, 2]))
    assert (drawn.count(), drawn.fills().count(GREY), drawn.legend) == (3, 1, ["1", "2", "missing"])
    continuous = Drawn(hd(X).color([1.5, np.nan, 2], discrete=False))
    assert (continuous.count(), continuous.fills().count(GREY)) == (3, 1)
    assert "1 row with no value drawn grey" in continuous.subtitle


def test_integer_labels_are_categories_and_not_features():
    spec = hd({"a": X[:, 0], "b": X[:, 1], "label": [3, 1, 10]}).color("label")
    assert spec.to_numpy().shape == (3, 2)
    assert Drawn(spec).legend == ["1", "3", "10"]
    assert Drawn(spec.color("label", discrete=False)).items("rect", "legend-gradient")


def test_colours_follow_category_order_not_row_order():
    frame = datasets.iris().cast({"species": pl.String})
    assert colors(hd(frame).color("species")) == colors(hd(frame.reverse()).color("species"))
    assert list(colors(IRIS.color("species", order=["virginica"]))) == [
        "virginica",
        "setosa",
        "versicolor",
    ]
    assert Drawn(hd(X).color(np.array(["s10", "s2", "s1"]))).legend == ["s1", "s2", "s10"]


def test_codes_are_shown_as_typed():
    assert len(set(colors(hd(X).color(["007", "7", "NA"])).items())) == 3
    assert Drawn(hd(X).color(["007", "7", "NA"])).legend == ["007", "7", "NA"]
    assert len(set(Drawn(hd(X).color(pl.Series(["missing", None, ""]))).fills())) == 3


def test_panels_give_a_category_one_colour_and_one_legend():
    base = IRIS.color("species")
    drawn = Drawn(base | base.filter("species = 'virginica'"))
    assert drawn.legend == ["setosa", "versicolor", "virginica"]
    assert drawn.fills()[-1] == drawn.fills()[149]
    assert len(Drawn((base | IRIS.color("petal_width")) & base).texts("legend-title")) == 2


@pytest.mark.parametrize(
    ("palette", "first"),
    [
        ("tab10", "#1f77b4"),
        ("tableau10", "#4c78a8"),
        ("deep", seaborn.color_palette("deep").as_hex()[0]),
        (["red", "green", "blue"], "#ff0000"),
        (seaborn.color_palette("Set1"), "#e41a1c"),
        ({"virginica": "red", "setosa": "#123", "versicolor": "tab:blue"}, "#112233"),
    ],
)
def test_categorical_palettes(palette, first):
    assert colors(IRIS.color("species", palette=palette))["setosa"] == first


@pytest.mark.parametrize("name", ["RdBu_r", "coolwarm", "viridis", "rocket"])
def test_continuous_palettes_are_matplotlibs(name):
    fills = Drawn(hd(X).color([0.5, 1.5, 2.5], palette=name, discrete=False)).fills()
    expected = matplotlib.colormaps[name]([0.0, 0.5, 1.0])[:, :3]
    np.testing.assert_allclose(palettes.rgb(list(map(palettes.as_hex, fills))), expected, atol=0.02)


def test_every_vega_scheme_resolves():
    assert all(len(set(palettes.ramp(name, dark=False))) > 5 for name in palettes._VEGA)


@pytest.mark.parametrize("count", [11, 20, 36])
def test_many_categories_stay_apart_for_colour_blind_readers(count):
    def closest(rgb):
        return min(pdist(seen).min() for seen in as_seen(rgb))

    ramp = matplotlib.colormaps["turbo"](np.linspace(0, 1, count))[:, :3]
    assert closest(palettes.rgb(palettes.default_colors(count))) > max(0.04, 1.5 * closest(ramp))


@pytest.mark.parametrize(
    "finish",
    [
        lambda s: s.lines().points(),
        lambda s: s.animate(),
        lambda s: s.points() | s.lines(),
        lambda s: (s.lines() | s.points()) & s.color("teal"),
    ],
)
def test_lines_and_points_share_one_colour_bar(finish):
    drawn = Drawn(finish(hd(spread_out(60, 2)).color(np.linspace(0, 1, 60))))
    assert len(drawn.items("rect", "legend-gradient")) == 1
    assert len({item["stroke"] for item in drawn.items("rule")}) > 40
    assert drawn.items("rule")[0]["stroke"] == "rgb(68, 1, 84)"  # where viridis begins


def test_dates_span_the_whole_palette():
    days = [dt.date(2024, 1, day) for day in (1, 2, 3)]
    drawn = Drawn(hd(X).color(days))
    assert drawn.fills() == Drawn(hd(X).color([0.5, 1.5, 2.5])).fills()
    assert drawn.legend == ["2024-01-01", "2024-01-02", "2024-01-03"]
    hours = [dt.datetime(2024, 1, 1, hour) for hour in (6, 7, 9)]
    assert Drawn(hd(X).size(hours)).legend[::3] == ["2024-01-01 06:00", "2024-01-01 09:00"]


def test_tours_share_their_legend():
    species = IRIS.color("species")
    assert Drawn(species.tour(["grand", "little"]) | species).texts("legend-title") == ["species"]


def test_a_short_palette_never_repeats_a_colour():
    with pytest.raises(HdgramError, match="2 colours for 3 categories"):
        IRIS.color("species", palette=["red", "blue"]).to_dict()
    assert len(set(palettes.default_colors(60))) == 60


def test_limits_by_percentile():
    drawn = Drawn(hd(spread_out(101, 2)).color(np.arange(101.0) ** 2, limits=("10%", "90%")))
    assert len(set(drawn.fills()[:11])) == len(set(drawn.fills()[90:])) == 1
    assert "20 rows beyond the colour limits" in drawn.subtitle


def test_highlight_greys_the_rest_and_lies_on_top():
    fills = Drawn(IRIS.color("species", highlight="setosa")).fills()
    assert fills == [GREY] * 100 + [palettes.OKABE_ITO[0]] * 50


def test_constants():
    item = Drawn(IRIS.color("teal").size(99).opacity(0.3).shape("square")).items()[0]
    assert (item["fill"], item["size"], item["opacity"], item["shape"]) == (
        "#008080",
        99,
        0.3,
        "square",
    )


def test_size_is_area_from_zero_and_gaps_are_still_drawn():
    sizes = [item["size"] for item in Drawn(hd(X).size([10.0, 5.0, None])).items()]
    assert sizes == [360, 182, 4]
    assert Drawn(hd(X).opacity([1.5, None, 3]).shape(["a", None, "b"])).count() == 3


def test_dates_colour_on_a_time_scale():
    drawn = Drawn(hd(X).color([dt.date(2020, 1, 1), dt.date(2021, 1, 1), dt.date(2024, 1, 1)]))
    assert len(set(drawn.fills())) == 3
    assert drawn.spoken()[0]["color"] == "2020-01-01"


def test_links_are_only_web_addresses():
    table = {
        "a": [1, 2],
        "b": [2, 1],
        "url": ["https://example.org/a", None],
        "bad": ["javascript:x()", None],
    }
    assert "https://example.org/a" in hd(table).tooltip(link="url").to_json()
    with pytest.raises(HdgramError, match="javascript"):
        hd(table).tooltip(link="bad").to_dict()


@pytest.mark.parametrize(("low", "high"), [(0.1, 2.5), (1.4, 2.6), (1001, 1049), (-0.04, 0.16)])
def test_a_colour_bar_is_labelled_with_values_that_it_holds(low, high):
    chart = hd({"x": [0, 1], "y": [0, 1], "z": [low, high]}).color("z", limits=(low, high))
    labels = [float(label.replace("−", "-")) for label in Drawn(chart).legend]
    assert len(labels) > 2
    assert low <= min(labels) and max(labels) <= high


@pytest.mark.parametrize("count", [6, 10, 77])
def test_no_default_colour_is_a_grey(count):
    assert np.ptp(palettes.rgb(palettes.default_colors(count)), axis=1).min() > 0.2


def test_neighbours_on_a_map_get_unlike_colours_and_panels_agree():
    place = np.arange(36).repeat(10)
    at = np.column_stack(np.divmod(place, 6)) + np.random.default_rng(0).normal(0, 0.1, (360, 2))
    chart = hd(at).color([f"g{own:02}" for own in place]).style(legend=True)
    touch = pdist(np.column_stack(np.divmod(np.arange(36), 6))) == 1
    first, second = (
        plot.layers[0].rows.channels["color"].scale.range
        for plot in (chart | chart.xy("x2", "x1"))._scene().figure.plots()
    )
    assert first == second
    in_order = palettes.default_colors(36)
    assert sorted(first) == sorted(in_order)
    ours, plain = (pdist(palettes.rgb(own))[touch] for own in (first, in_order))
    assert ours.min() > 1.3 * plain.min()


def test_the_zeros_of_a_mostly_zero_column_are_the_faintest():
    gene = np.r_[np.zeros(140), np.arange(1, 11) / 3]
    fills = Drawn(hd(datasets.iris()).color(gene)).fills()
    lightness = np.array([sum(ImageColor.getrgb(fill)) for fill in fills])
    assert (np.diff(lightness) <= 0).all() and lightness[0] > 2 * lightness[-1]


@pytest.mark.parametrize(
    ("low", "high", "labels"),
    [
        (0, 1.3e9, ["100M", "500M", "1G"]),
        (2, 4.4, ["2", "3", "4"]),
        (-9, 9, ["−5", "0", "5"]),
    ],
)
def test_a_size_legend_has_round_values_and_no_empty_one(low, high, labels):
    assert Drawn(hd(np.eye(3, 2) + 1).size([low, high / 2, high])).legend == labels
