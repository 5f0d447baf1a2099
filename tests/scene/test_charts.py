import datetime as dt

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from hdgram import HdgramError, datasets, hd, shapes
from hdgram.methods.stats.smoothing import lowess
from hdgram.scene.views.budget import RASTER_ROWS
from tests.drawn import Drawn
from tests.planted import blobs, spread_out

IRIS = hd(datasets.iris())
SPECIES = IRIS.color("species")


def layers(spec, shape):
    return [
        layer
        for plot in spec._scene().figure.plots()
        for layer in plot.layers
        if layer.shape == shape
    ]


@pytest.mark.parametrize("style", [{}, {"width": 500, "height": 200}, {"x_limits": (-9, 9)}])
def test_embeddings_have_one_scale_on_both_axes(style):
    spec = IRIS.reduce().style(**style)
    on_page, true = pdist(Drawn(spec).positions()), pdist(spec.to_numpy())
    np.testing.assert_allclose(on_page, true * on_page.max() / true.max(), atol=0.2)


def test_axes_say_what_they_are():
    assert Drawn(IRIS).texts("axis-title") == [
        "PC 1 (92.5% of variance)",
        "PC 2 (5.3% of variance)",
    ]
    tsne = Drawn(IRIS.reduce("tsne"))
    assert (tsne.texts("axis-title"), tsne.texts("axis-label")) == (["t-SNE 1", "t-SNE 2"], [])


def test_marks_shrink_and_fade_with_the_row_count():
    few, many = (Drawn(hd(spread_out(n, 2))) for n in (50, 5_001))
    assert many.count() == 5_001
    assert few.items()[0]["size"] > 4 * many.items()[0]["size"]
    assert few.items()[0]["opacity"] > many.items()[0]["opacity"]


@pytest.mark.parametrize("change", [lambda x: x + 1e9, lambda x: x * 1e-9, lambda x: x * 1e12])
def test_extreme_units_keep_their_detail(change):
    x = spread_out(50, 2)
    np.testing.assert_allclose(Drawn(hd(change(x))).positions(), Drawn(hd(x)).positions(), atol=0.1)


def test_facets_share_axes_and_keep_rows_with_no_category():
    frame = datasets.iris().with_columns(pl.when(pl.int_range(150) > 9).then("species"))
    drawn = Drawn(hd(frame).facet("species"))
    assert drawn.count() == 150
    assert drawn.texts("title-text")[:4] == ["setosa", "versicolor", "virginica", "missing"]
    assert len({str(cell["encoding"]["x"]["scale"]) for cell in drawn.spec["concat"]}) == 1


def test_xy_omits_gaps_and_ignores_other_columns():
    drawn = Drawn(
        hd({"a": [1, 10, 100, None], "b": [1, 2, 3, 4], "c": [np.inf] * 4}).xy("a", "b", log="x")
    )
    assert np.diff(drawn.positions()[:, 0]) == pytest.approx([190.9] * 2, abs=0.1)
    assert "1 row not drawn" in drawn.subtitle
    with pytest.raises(HdgramError, match="above zero"):
        hd({"a": [0, 1], "b": [1, 2]}).xy("a", "b", log=True).to_dict()


def test_rows_beyond_the_limits_are_counted():
    drawn = Drawn(
        IRIS.xy("petal_length", "petal_width").style(x_limits=(2.5, None), x_title="Length")
    )
    assert "50 rows beyond the axis limits" in drawn.subtitle
    assert drawn.texts("axis-title")[0] == "Length"


def test_a_path_of_five_colours_is_unbroken():
    drawn = Drawn(hd(spread_out(5, 2)).lines().color(list("abcde")))
    rules = drawn.items("rule")
    assert [(r["x2"], r["y2"]) for r in rules[:-1]] == [(r["x"], r["y"]) for r in rules[1:]]
    assert (len(rules), len(set(drawn.fills()))) == (4, 5)


def test_lines_follow_time_and_break_at_gaps():
    table = {"time": [3, 1, 2, 4, 5, 6], "a": [3, 1, 2, None, 5, 6], "b": [0, 1, 0, 1, 0, 1]}
    drawn = Drawn(hd(table).xy("a", "b").lines(dash="dashed"))
    assert drawn.count("line") == 2
    xs = [item["x"] for item in drawn.items("line")]
    assert xs == sorted(xs)


def test_lines_never_zigzag_between_subjects():
    assert Drawn(hd(datasets.subjects()).lines(dash="group")).count("line") == 8
    with pytest.raises(HdgramError, match="rows have time=0"):
        hd(datasets.subjects().drop("subject")).lines().to_dict()


def test_a_still_of_an_animation_shows_whole_trajectories():
    drawn = Drawn(hd([spread_out(30, 2), spread_out(20, 2, 1)]).animate())
    assert (drawn.count("line"), len(drawn.items("line")), drawn.count(), drawn.legend) == (
        2,
        50,
        2,
        ["0", "1"],
    )


@pytest.mark.parametrize("view", ["animate", "lines"])
def test_six_points_in_six_groups(view):
    table = {"g": list("abcdef"), "time": range(6), "a": spread_out(6, 2)[:, 0], "b": range(6)}
    drawn = Drawn(getattr(hd(table).color("g"), view)(by="g"))
    assert (drawn.count(), drawn.legend) == (6, list("abcdef"))


def test_one_dimension_is_a_strip_a_density_or_a_series():
    spec = SPECIES.reduce(dims=1)
    assert Drawn(spec).count() == 150
    assert (Drawn(spec.density()).count(), Drawn(spec.density("histogram")).count("line")) == (0, 6)
    for kind in ("smooth", "histogram"):
        uneven = hd(datasets.iris()[25:]).color("species").reduce(dims=1)
        (layer,) = layers(uneven.density(kind), "polygon")
        outlines = [layer.rows.at[layer.rows.path == group] for group in range(3)]
        areas = np.array([np.trapezoid(at[:, 1], at[:, 0]) for at in outlines])
        assert areas / areas.sum() == pytest.approx([0.2, 0.4, 0.4], abs=0.01)
        assert min(item["y"] for item in Drawn(spec.density(kind)).items("line")) > 0
    days = {"date": [dt.date(2024, 1, d) for d in (1, 2, 9)], "x": [1, 3, 2]}
    assert Drawn(hd(days).lines()).texts("axis-title") == ["date", "x"]


def test_a_swarm_hides_no_point_and_keeps_values_true():
    drawn = Drawn(IRIS.xy("species", "sepal_width", order=["virginica"]).swarm(size=16))
    assert pdist(drawn.positions()).min() >= 4
    assert stats.pearsonr(drawn.positions()[:, 1], datasets.iris()["sepal_width"])[
        0
    ] == pytest.approx(-1)
    assert drawn.texts("axis-label")[:3] == ["virginica", "setosa", "versicolor"]


def inside(points, outline):
    from matplotlib.path import Path

    return Path(outline).contains_points(points).mean()


@pytest.mark.parametrize(
    ("mark", "options", "share"),
    [("ellipse", {"level": 0.8}, 0.8), ("density", {"levels": [0.6]}, 0.6), ("hull", {}, 0.995)],
)
def test_outlines_hold_the_share_that_they_claim(mark, options, share):
    drawn = Drawn(getattr(hd(spread_out(3_000, 2)), mark)(**options))
    outline = np.array([[item["x"], item["y"]] for item in drawn.items("line")])
    outline = outline if mark == "density" else outline[: len(outline) // 2]
    assert inside(drawn.positions(), outline) == pytest.approx(share, abs=0.025)


@pytest.mark.parametrize(
    ("shape", "edges"),
    [
        (shapes.cube(4), 32),
        (shapes.cross_polytope(4), 24),
        (shapes.simplex(5), 15),
        (shapes.cross_polytope(22), 924),
    ],
)
def test_default_edges_are_a_polytopes(shape, edges):
    assert Drawn(hd(shape).reduce(dims=3).edges()).count("rule") == edges + 15


def test_given_edges_follow_their_rows():
    assert (
        Drawn(hd(shapes.cube(2)).filter("x1 + x2 < 2").edges([(0, 1), (1, 3), (2, 0)])).count(
            "rule"
        )
        == 2
    )


def test_the_biplot_points_along_the_loadings():
    spec = hd(datasets.wine()).normalize().reduce()
    weights = spec.fit().loadings.drop("dimension").to_numpy()
    shafts = layers(spec.axes(3), "segment")[0].rows
    strongest = weights[np.argsort(-np.linalg.norm(weights, axis=1))[:3]]
    assert np.ptp((shafts.to - shafts.at) / strongest) < 1e-9
    assert len(Drawn(spec.axes(3)).texts("mark")) == 6
    with pytest.raises(HdgramError, match="no loadings"):
        IRIS.reduce("tsne").axes().to_dict()


def test_trends():
    frame = datasets.iris()
    fitted = stats.linregress(frame["petal_length"], frame["petal_width"])
    spec = IRIS.xy("petal_length", "petal_width").trend()
    assert f"r = {fitted.rvalue:.2f}" in Drawn(spec).subtitle
    x, y = layers(spec, "path")[0].rows.at.T
    np.testing.assert_allclose(y, fitted.intercept + fitted.slope * x)
    grid = np.linspace(0, 6, 500)
    noisy = np.sin(grid) + np.random.default_rng(0).normal(0, 0.1, 500)
    np.testing.assert_allclose(lowess(grid, noisy, grid, 0.15), np.sin(grid), atol=0.07)


def test_labels_do_not_overlap_and_say_how_many_are_left_out():
    drawn = Drawn(hd(spread_out(400, 2)).label([f"row {i}" for i in range(400)]))
    labels = {
        item["text"]: (item["x"] + item["dx"], item["y"] + item["dy"])
        for item in drawn.items("text")
    }
    assert f"{400 - len(labels)} labels left out" in drawn.subtitle
    assert pdist(np.array(list(labels.values())) / [24, 10], "chebyshev").min() >= 1
    assert sorted(set(Drawn(IRIS.label("species")).texts("mark"))) == [
        "setosa",
        "versicolor",
        "virginica",
    ]


def test_images():
    drawn = Drawn(hd(datasets.digits()).image((8, 8)))
    assert 50 < drawn.count("image") < 400
    with pytest.raises(HdgramError, match="64 features"):
        hd(datasets.digits()).image((7, 9)).to_dict()


def test_parallel_and_splom_show_every_feature():
    assert Drawn(SPECIES.parallel()).count("line") == 150
    splom = Drawn(SPECIES.splom())
    assert (splom.count(), len(splom.spec["datasets"]), len(splom.legend)) == (900, 1, 3)


def test_the_cube_is_an_orthographic_view():
    x = spread_out(40, 3)
    front = Drawn(hd(x).style(azimuth=0, elevation=0, equal=True))
    order = np.argsort(-x[:, 1])  # far points first
    assert np.abs(
        np.corrcoef(front.positions().T, x[order][:, [0, 2]].T)[[0, 1], [2, 3]]
    ) == pytest.approx([1, 1])
    sizes = [item["size"] for item in front.items()]
    assert sizes == sorted(sizes)
    assert np.ptp(
        Drawn(hd(x).style(azimuth=0, elevation=0, equal=True, zoom=2)).positions()[:, 0]
    ) == pytest.approx(2 * np.ptp(front.positions()[:, 0]))


def test_many_points_become_a_raster_that_counts_every_row():
    import base64
    import io

    from PIL import Image

    x = np.vstack([spread_out(RASTER_ROWS, 2), [[60, 60]]])
    spec = hd(x).color(np.r_[np.zeros(len(x) - 1), 1], palette=["blue", "red"])
    drawn = Drawn(spec)
    assert (drawn.count("image"), drawn.count(), drawn.legend) == (1, 1_000, ["0", "1"])
    url = layers(spec, "image")[0].rows.text[0]
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))))
    assert (pixels[:60, -60:, 0] == 255).sum() == 4
    assert Drawn(spec.style(raster=False)).count() == len(x)
    assert Drawn(SPECIES.style(raster=True)).count("image") == 1


def test_moving_charts_sample_but_keep_small_groups():
    x, _ = blobs(40_000, 3)
    drawn = Drawn(hd(x).color(np.arange(40_000) < 5).spin())
    assert drawn.count() == 5_000
    assert min(drawn.fills().count(fill) for fill in set(drawn.fills())) == 5
    assert "sample of 5,000 of 40,000" in drawn.subtitle
    assert Drawn(hd(x).spin().style(max_points=70)).count() == 70


def test_themes_and_alt_text():
    drawn = Drawn((SPECIES | IRIS.reduce("tsne")).style(theme="dark", title="Irises"))
    assert drawn.svg[0].get("fill") == "#16181d"
    assert drawn.spec["description"].startswith("Irises. A chart in 2 panels of points")
    assert IRIS.style(alt="Three groups").to_dict()["description"] == "Three groups"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: IRIS.spin(), "turns a cube"),
        (lambda: IRIS.swarm(), "categorical axis"),
        (lambda: IRIS.parallel().animate(), "cannot be combined"),
        (lambda: hd(datasets.digits()).splom(), "2 to 12 features"),
        (lambda: hd(spread_out(3_000, 2)).facet(np.arange(3_000)), "3,000 panels"),
        (lambda: hd(spread_out(30, 2)).shape(np.arange(30)), "30 categories"),
        (lambda: IRIS.filter("petal_width > 9").xy("petal_width", "petal_length"), "filter"),
    ],
)
def test_what_cannot_be_drawn_says_why(call, message):
    with pytest.raises(HdgramError, match=message):
        call().to_dict()
