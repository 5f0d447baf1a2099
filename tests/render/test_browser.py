import datetime as dt

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from hdgram import datasets, hd, read
from hdgram.render.raster.canvas import Canvas
from tests.drawn import Drawn
from tests.planted import disparity, spread_out

IRIS = hd(datasets.iris()).color("species")
SUBJECTS = hd(datasets.subjects()).align(by="subject").color("group")


@pytest.mark.parametrize("faceted", [False, True])
def test_an_animation_plays_pauses_and_scrubs(either, faceted):
    chart = SUBJECTS.animate()
    page = either(chart.facet("group") if faceted else chart)
    page.page.wait_for_function("view.signal('frame') > 5")
    page.pause()
    held = page.signal("frame")
    page.page.wait_for_timeout(200)
    assert page.signal("frame") == held
    page.scrub(0)
    start = page.positions()
    page.scrub(0.5)  # the paths end near where they start
    assert len(start) == len(page.positions()) == 8
    assert np.abs(page.positions() - start).max() > 20
    page.scrub(1)
    assert {item["text"] for item in page.items("text")} == {"time 119"}


def test_the_headline_chain_plays_on_the_listeners(opened, data):
    import polars as pl

    frame = read(data / "weights.mat").rename({"dataset": "subject", "position": "time"})
    rng = np.random.default_rng(0)
    frame = frame.with_columns(
        *(
            pl.when(pl.Series(rng.random(len(frame)) > 0.05)).then(name)
            for name in frame.columns[2:]
        ),
        group=pl.col("subject") % 2,
    )
    chart = hd(frame).impute().reduce("tsne").align(by="subject").color("group").animate()
    assert Drawn(chart).count("line") == 36
    assert "Subjects share a path (p = 0.005)" in Drawn(chart).subtitle
    page = opened(chart)
    page.page.wait_for_function("view.signal('frame') > 20")
    assert len(page.items()) == 36


def test_positions_are_tweened_evenly_on_a_log_axis(either):
    table = {"date": [dt.date(2024, 3, 1), dt.date(2024, 3, 2)], "a": [1, 100], "b": [0, 1]}
    page = either(hd(table).xy("a", "b", log="x").animate())
    page.pause()
    places = []
    for share in (0, 0.5, 1):
        page.scrub(share)
        places.append(page.positions()[0])
    np.testing.assert_allclose(places[1], (places[0] + places[2]) / 2, atol=0.5)
    assert page.items("text")[0]["text"] == "2024-03-02"


def test_a_date_is_the_same_west_of_utc(opened):
    page = opened(
        chart := hd({"day": [dt.date(2024, 1, 1), dt.date(2024, 1, 5)], "x": [1, 2]}).xy("day", "x")
    )
    page.page.mouse.move(*page.positions()[0])
    assert page.tooltip()["day"] == "2024-01-01"
    assert opened(chart, plain=True).items()[0]["tooltip"]["day"] == "2024-01-01"


def test_rows_morph_between_embeddings(opened):
    page = opened(IRIS.reduce(["pca", "tsne"]).animate(on="method"))
    page.pause()
    for share, method, title in ((0, "pca", "PCA"), (1, "tsne", "t-SNE")):
        page.scrub(share)
        assert disparity(page.positions(), IRIS.reduce(method).to_numpy()) < 1e-5
        assert page.items("text")[0]["text"] == title


def test_dragging_turns_the_cube(either):
    page = either(IRIS.reduce(dims=3))
    page.drag((250, 250), (300, 270))
    assert (page.signal("yaw"), page.signal("pitch")) == pytest.approx((0.5, 0.2))
    turned = IRIS.reduce(dims=3).style(azimuth=30 + np.degrees(0.5), elevation=20 + np.degrees(0.2))
    assert disparity(page.positions(), Drawn(turned).positions()) < 1e-4


def brush_left(page, plot, share=0.3):
    """Brush the left of a plot, and return which of its marks that covers."""
    places = page.positions(plot)
    low, high = places.min(axis=0) - 3, places.max(axis=0) + 3
    cut = low[0] + share * (high[0] - low[0])
    page.drag(low, (cut, high[1]))
    return places[:, 0] < cut


def test_a_brush_links_panels_by_row(either):
    chart = (
        IRIS
        | hd(datasets.iris()).reduce("tsne").color("species")
        | IRIS.parallel()
        | IRIS.reduce(dims=3)
    ).brush()
    page = either(chart.style(width=250))
    assert page.picked(1).all()
    for source, other in ((0, 1), (1, 0)):
        covered = brush_left(page, source)
        assert 0 < covered.sum() < 150
        np.testing.assert_array_equal(page.picked(other), covered)
        assert page.picked(3).sum() == covered.sum()
        assert sum(item["opacity"] == 1 for item in page.items("line", 2)) == 4 * covered.sum()
    assert page.signal("yaw") == 0


def test_linked_panels_ship_their_rows_once():
    drawn = Drawn((IRIS | IRIS.reduce("tsne")).brush())
    assert drawn.count() == 300
    assert "".join(drawn.spec["datasets"].values()).count("setosa") == 50


def test_a_brush_in_one_facet_picks_only_its_rows(either):
    page = either((IRIS.facet("species") & IRIS).brush())
    brush_left(page, 1, 1)
    np.testing.assert_array_equal(page.picked(3), np.arange(150) // 50 == 1)


MOVING = {
    "tails": lambda: SUBJECTS.animate(trail=True).facet("group"),
    "cube": lambda: IRIS.reduce(dims=3).shape("species").ellipse().hull().label("species").spin(),
    "bubbles": lambda: (
        hd(datasets.countries())
        .xy("income", "life", log="x")
        .size("population")
        .color("region")
        .animate(by="country")
    ),
    "pictures": lambda: hd(datasets.digits()).reduce(dims=3).image().spin().style(theme="dark"),
    "dashes": lambda: hd([spread_out(9, 3), spread_out(9, 3, 1)]).lines(dash="dataset").spin(),
}


def assert_video_matches_browser(page, chart, at=0.4):
    scene = chart._scene()
    canvas = Canvas(scene, 1, playing=True)
    page.pause()
    page.scrub(at)
    seen = np.asarray(page.picture(), float)
    share = page.signal("frame") / (scene.frames - 1)

    def mismatch(frame):
        # Fonts differ a little, and move the plots by a few pixels; the marks must not differ.
        a, b = (
            gaussian_filter(picture[:, :, :3].astype(float), (1.5, 1.5, 0))
            for picture in (seen, frame)
        )
        height, width = np.minimum(a.shape, b.shape)[:2] - 8
        shifts = ((dy, dx) for dy in range(9) for dx in range(9))
        return min(
            np.square(a[4:height, 4:width] - b[dy : height - 4 + dy, dx : width - 4 + dx]).mean()
            for dy, dx in shifts
        )

    assert mismatch(canvas.frame(share)) < 0.25 * mismatch(canvas.frame(share + 0.2))


@pytest.mark.parametrize("name", MOVING)
def test_a_video_frame_is_what_the_browser_shows(opened, name):
    chart = MOVING[name]().style(caption=False, legend=False)
    assert_video_matches_browser(opened(chart), chart)
