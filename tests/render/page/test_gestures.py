"""Each gesture, with a mouse and with fingers."""

import numpy as np
import polars as pl
import pytest
from matplotlib.path import Path

from hdgram import datasets, hd

IRIS = hd(datasets.iris()).color("species")
PHONE = {"has_touch": True, "is_mobile": True, "width": 390}


def magnification(after, before):
    return np.ptp(after, axis=0) / np.ptp(before, axis=0)


@pytest.mark.parametrize("undo", ["Escape", "double-click"])
def test_facets_zoom_and_pan_in_step_on_one_scale(either, undo):
    page = either(IRIS.facet("species"))
    before, middle = page.positions(2), page.positions(1).mean(axis=0)
    page.wheel(middle, 2)
    zoomed = page.positions(2)
    across, up = magnification(zoomed, before)
    assert across == pytest.approx(up) and across > 1.1
    page.drag(middle, middle + np.array([30, -20]))
    assert np.ptp(moves := page.positions(2) - zoomed, axis=0).max() < 0.01
    assert moves[0] == pytest.approx([30, -20], abs=12)  # wider tick labels shift the plots
    page.page.keyboard.press(undo) if undo == "Escape" else page.page.mouse.dblclick(*middle)
    np.testing.assert_allclose(page.positions(2), before, atol=0.5)


def test_the_plain_wheel_scrolls_the_page(either):
    page = either(IRIS.xy("sepal_length", "sepal_width").style(height=1500))
    before = page.positions()
    page.wheel((200, 400), 2, holding=None)
    page.page.wait_for_function("scrollY > 100")
    np.testing.assert_allclose(magnification(page.positions(), before), 1)


def test_the_cells_of_a_splom_keep_their_shared_axes(either):
    page = either(IRIS.splom())
    before = [page.positions(plot) for plot in (0, 1, 2)]
    page.wheel(before[0].mean(axis=0), 2)
    ratios = [magnification(page.positions(plot), own) > 1.1 for plot, own in enumerate(before)]
    assert np.array(ratios).tolist() == [[True, True], [True, False], [True, False]]


def test_the_legend_isolates_a_category_in_every_panel(either):
    page = either(IRIS.hull() | IRIS.xy("sepal_length", "sepal_width"))
    page.page.mouse.click(*page.legend_entry("versicolor"))
    assert [item["opacity"] == 1 for item in page.items(plot=1)] == list(np.arange(150) // 50 == 1)
    assert min(item["opacity"] for item in page.items("line", 0)) < 0.1
    page.page.keyboard.press("Escape")
    assert {item["opacity"] for item in page.items()} == {1}


def test_escape_clears_a_brush_and_a_cell(either):
    clustered = IRIS.cluster(k=3)
    page = either(clustered | clustered.crosstab("species", "cluster"))
    cell, low = page.items("rect", 1)[3], page.positions(0).min(axis=0)
    for pick in (
        lambda: page.page.mouse.click(cell["x"] + 5, cell["y"] + 5),
        lambda: page.drag(low, low + 90),
    ):
        pick()
        assert not page.picked(0).all()
        page.page.keyboard.press("Escape")
        assert page.picked(0).all()


def test_only_the_panel_under_the_pointer_answers(either):
    page = either(IRIS | IRIS.reduce(dims=3))
    flat, cube = (page.positions(plot).mean(axis=0) for plot in (0, 1))
    page.drag(flat, flat + 40)
    assert page.signal("yaw") == 0
    page.drag(cube, cube + 40)
    assert page.signal("yaw") > 0.3


def test_holding_the_slider_pauses_and_going_back_keeps_the_control_true(either):
    page = either(IRIS.tour())
    page.page.click("input[name=frame]")
    page.settle()
    held = page.signal("frame")
    page.page.wait_for_timeout(200)
    assert page.signal("frame") == held
    page.page.goto("about:blank")
    page.page.go_back()
    page.wait()
    start = page.signal("frame")
    page.page.wait_for_timeout(400)
    says = (
        page.page.is_checked("input[name=playing]")
        if page.is_plain
        else page.page.is_visible("text=Pause")
    )
    assert says == (page.signal("frame") != start)


def test_the_player_tells_the_nearest_time_and_takes_keys(opened):
    page = opened(hd(datasets.countries()).xy("income", "life").animate(by="country"))
    years = datasets.countries()["year"].unique().sort()

    def told():
        (text,) = {item["text"] for item in page.items("text")}
        assert page.page.inner_text("output") == text
        return int(text.split()[1])

    for key, year in (("End", -1), ("ArrowLeft", -2), ("Home", 0), ("ArrowRight", 1)):
        page.page.keyboard.press(key)
        assert told() == years[year]
    page.scrub(0.99)
    assert told() == years[-1]
    page.page.keyboard.press(" ")
    assert page.page.is_visible("text=Pause")


def test_a_click_on_a_guided_tours_trace_goes_there(opened):
    page = opened(IRIS.tour("guided"))
    corner, size = page.box(2)
    for share in (0.3, 0.8):
        page.page.mouse.click(*(at := corner + size * [share, 0.5]))
        assert page.positions(2)[0, 0] == pytest.approx(at[0], abs=4)


@pytest.mark.parametrize("fingers", [False, True])
def test_a_lasso_selects_in_every_panel(opened, fingers):
    page = opened(IRIS & IRIS.reduce(dims=3), **PHONE if fingers else {})
    corner, size = page.box()
    outline = corner + size * np.array(
        [[0.4, 0.1], [0.95, 0.2], [0.7, 0.5], [0.8, 0.9], [0.5, 0.9]]
    )
    page.page.click("text=Lasso")
    page.touch(outline) if fingers else page.drag(*outline)
    inner, outer = (
        Path([*outline, outline[0]]).contains_points(page.rows(), radius=r) for r in (-2, 2)
    )
    picked = page.picked(0)
    assert (picked == inner)[inner == outer].all() and 20 < picked.sum() < 130
    assert page.picked(1).sum() == picked.sum()
    assert f"{picked.sum()} rows selected" in page.page.inner_text(".hd-panel")
    assert f"virginica\n{picked[100:].sum()}" in page.page.inner_text(".hd-panel ul")


def test_fingers_pinch_pan_tap_and_reset(opened):
    page = opened(IRIS, **PHONE)
    before, (corner, size) = page.rows(), page.box()
    page.page.touchscreen.tap(*before[131])
    assert page.tooltip()["row"] == "131"
    middle, step = corner + size / 2, np.array([25, 0])
    page.touch([middle - step, middle - 2 * step], [middle + step, middle + 2 * step])
    np.testing.assert_allclose(magnification(zoomed := page.rows(), before), 2, rtol=0.02)
    page.touch([middle, middle + np.array([0, 50])])
    assert (page.rows() - zoomed)[0] == pytest.approx([0, 50], abs=3)
    for _ in range(2):
        page.page.touchscreen.tap(*middle)
    np.testing.assert_allclose(page.rows(), before, atol=1)
    page.page.touchscreen.tap(*page.legend_entry("setosa"))
    assert page.selected() == list(range(50))


def test_a_finger_turns_a_cube_and_scrolls_past_a_plot_at_rest(opened):
    page = opened(IRIS.reduce(dims=3) & IRIS.style(width=300, height=1500), **PHONE)
    cube, flat = (page.box(plot)[0] + 100 for plot in (0, 1))
    page.touch([cube, cube + np.array([50, 30])])
    assert (page.signal("yaw"), page.signal("pitch")) == pytest.approx((0.5, 0.3), abs=0.02)
    page.touch([flat + np.array([0, 200]), flat])
    page.page.wait_for_function("scrollY > 100")
    assert page.page.evaluate("chart.zoomed.size") == 0


@pytest.mark.parametrize("width", [390, 700])
@pytest.mark.parametrize(
    "chart",
    [IRIS.facet("species"), IRIS.splom(), IRIS.tour(), IRIS.correlations() | IRIS.parallel()],
    ids=["facets", "splom", "tour", "wide"],
)
def test_a_chart_fits_without_being_made_small(opened, chart, width):
    page = opened(chart)
    page.page.set_viewport_size({"width": width, "height": 900})
    page.page.wait_for_function(f"chart.room <= {width}")
    page.wait()
    assert page.page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.page.evaluate("chart.scale") > 0.95


def test_a_narrow_page_leaves_each_named_row_a_line(opened):
    wide = np.random.default_rng(0).normal(size=(5, 60))
    page = opened(hd(wide).heatmap(list("abcde")).style(width=900, height=70))
    page.page.set_viewport_size({"width": 390, "height": 900})
    page.page.wait_for_function("chart.room <= 390")
    page.wait()
    assert page.page.evaluate("chart.plots[0].box.height") >= 5 * 10


@pytest.mark.parametrize(
    "chart",
    [IRIS.xy("sepal_length", "petal_length").facet("species"), IRIS.splom()],
    ids=["facets", "splom"],
)
def test_an_inner_panel_names_its_values(opened, chart):
    page = opened(chart)
    page.page.mouse.move(*page.rows(2)[41])
    told = page.tooltip()
    row = datasets.iris().row(int(told.pop("row")), named=True)
    assert len(told) == 3 and told == {name: f"{row[name]}".removesuffix(".0") for name in told}


def test_a_line_answers_with_its_row_and_a_highlighted_row_before_a_grey_one(opened):
    page = opened(hd(datasets.subjects()).lines())
    page.page.mouse.move(*page.rows()[500])
    assert page.tooltip()["row"] == "500"
    table = pl.DataFrame({"a": [0.0, 0.004, 1.0], "b": [0.0, 0.0, 1.0], "kind": ["u", "v", "u"]})
    page = opened(hd(table).xy("a", "b").color("kind", highlight="v"))
    page.page.mouse.move(*page.rows()[0])
    assert page.tooltip()["kind"] == "v"
