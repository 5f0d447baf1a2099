"""A page holds every row that it can show, and nothing else."""

import base64
import csv
import io
import zlib

import numpy as np
import polars as pl
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.stats import zscore

import hdgram
from hdgram import HdgramError, datasets, hd
from hdgram.render.page.payload import as_payload
from hdgram.render.raster.canvas import Canvas
from tests.planted import blobs, disparity


def many(rows, width=2):
    x, kind = blobs(rows, width)
    return pl.DataFrame(x, orient="row").with_columns(
        kind=pl.Series(kind).cast(pl.String), name=pl.format("Item {}", pl.int_range(rows)),
        rare=pl.when(pl.int_range(rows) % 9 == 0).then(pl.int_range(rows) / rows).otherwise(0),
    )  # fmt: skip


def chart_of(rows, width=2):
    return hd(many(rows, width), exclude="rare")


def held(chart):
    """All of a page's contents, unpacked."""
    payload = as_payload(chart._scene(live=True))
    unpacked = (zlib.decompress(base64.b64decode(blob["data"])) for blob in payload["blobs"])
    return str(payload) + " ".join(raw.decode("latin-1") for raw in unpacked)


STILLS = {
    "pixels": lambda: chart_of(40_000).color("kind"),
    "no colour": lambda: chart_of(40_000).style(theme="dark"),
    "raised": lambda: chart_of(40_000).color("rare"),
    "highlight": lambda: chart_of(30_000).color("name", highlight=["Item 5", "Item 77"]),
    "dots": lambda: chart_of(3_000).color("kind").shape("kind").size("rare"),
    "log": lambda: chart_of(3_000).with_columns(e="EXP(column_0 / 3)").xy("e", "column_1", log="x"),
    "swarm": lambda: chart_of(2_500).xy("column_0", "kind").color("kind"),
    "cube": lambda: chart_of(3_000, 3).color("kind"),
}


@pytest.mark.parametrize("name", STILLS)
def test_at_rest_it_looks_like_the_still(opened, name):
    chart = STILLS[name]().style(caption=False, legend=False)
    page, canvas = opened(chart), Canvas(chart._scene(), 2, playing=False)
    assert page.page.evaluate("chart.plots[0].spec.painted.length") == 1
    seen, still = page.picture(), canvas.picture.convert("RGB").reduce(2)
    a, b = (gaussian_filter(np.asarray(own, float), (2, 2, 0)) for own in (seen, still))
    left, top, width, height = map(round, page.page.evaluate("Object.values(chart.plots[0].box)"))
    plot = a[top + 8 : top + height - 8, left + 8 : left + width - 8]
    # Fonts differ a little, and move the plot by a few pixels.
    misses = [
        np.abs(plot - b[top + 8 + dy :, left + 8 + dx :][: height - 16, : width - 16]).mean()
        for dy in range(-4, 5)
        for dx in range(-4, 5)
    ]
    assert min(misses) < 0.12 * np.abs(plot - a[0, 0]).mean()


def test_any_row_answers_and_grows_into_a_dot(opened):
    table = many(60_000)
    page = opened(hd(table, exclude="rare").color("kind").tooltip("name"))
    for _ in range(3):
        page.wheel(page.rows()[12_345], 5)
    page.page.mouse.move(*(at := page.rows()[12_345]))
    told = page.tooltip()
    assert (told["name"], told["kind"]) == ("Item 12345", table["kind"][12_345])
    assert float(told["column_0"]) == pytest.approx(table["column_0"][12_345], rel=1e-4)
    x, y = np.rint(
        at - page.page.evaluate("(({x, y}) => [x, y])(chart.surface.getBoundingClientRect())")
    ).astype(int)
    assert (np.ptp(np.asarray(page.picture())[y - 1 : y + 1, x - 1 : x + 1], axis=2) > 60).all()


def test_a_far_outlier_costs_the_other_rows_no_digits(opened):
    x = np.vstack([np.random.default_rng(0).normal(size=(3_000, 2)), [[1e6, 1e6]]])
    page = opened(hd(x))
    page.page.evaluate("(at) => chart.plots[0].zoom(1e5, at)", list(page.rows()[0] - page.box()[0]))
    np.testing.assert_allclose(zscore(page.rows()[:-1]) * [1, -1], zscore(x[:-1]), atol=1e-4)


def test_every_row_tours_and_morphs(opened):
    chart = chart_of(8_000, 5).color("kind")
    page = opened(tour := chart.tour(frames=101))
    page.pause()
    page.scrub(0.5)
    assert disparity(page.rows(), chart.to_numpy() @ tour.path()[50]) < 1e-5
    page = opened(chart.reduce(["pca", "ica"]).animate(on="method"))
    page.pause()
    for share, method in ((0, "pca"), (1, "ica")):
        page.scrub(share)
        assert disparity(page.rows(), chart.reduce(method).to_numpy()) < 1e-5


def test_only_the_rows_of_the_moment_show(opened):
    table = many(9_000).with_columns(time=pl.int_range(9_000) % 3)
    page = opened(hd(table).xy("column_0", "column_1").animate(on="time"))
    page.pause()
    page.scrub(0.5)
    np.testing.assert_array_equal(np.isfinite(page.rows()[:, 0]), table["time"] == 1)


def test_labels_appear_as_the_reader_zooms_and_keep_to_their_rows(opened):
    page = opened(chart_of(600).label("name"))
    before = {item["text"] for item in page.items("text")}
    page.wheel(page.rows()[0], 6)
    labels, rows = page.items("text"), page.rows()
    assert len({item["text"] for item in labels} - before) > 5
    for item in labels:
        assert (item["x"], item["y"]) == pytest.approx(rows[int(item["text"].split()[1])], abs=1)


def test_a_search_marks_rows_and_narrows_the_legends_choice(opened):
    table = many(30_000)
    page = opened(hd(table, exclude="rare").color("kind").search("name"))
    before = np.asarray(page.picture(), int)
    page.page.type("input[type=search]", "ITEM 123")
    found = table["name"].str.contains("Item 123")
    assert page.selected() == found.arg_true().to_list()
    assert (
        np.ptp(np.asarray(page.picture(), int), axis=2).sum() < 0.3 * np.ptp(before, axis=2).sum()
    )
    page.page.mouse.click(*page.legend_entry("1"))
    assert page.selected() == (found & (table["kind"] == "1")).arg_true().to_list()
    page.page.keyboard.press("Escape")
    assert page.page.input_value("input[type=search]") == "" and page.page.is_hidden(".hd-panel")


def test_a_click_lists_a_rows_true_neighbours(opened):
    spec = hd(datasets.wine()).filter("alcohol > 12").neighbors(4)
    page = opened(spec.reduce("tsne"))
    page.page.mouse.click(*page.rows()[70])
    row = (datasets.wine()["alcohol"] > 12).arg_true()[70]
    expected = [row, *spec.collect()["neighbors"][70]]
    assert page.selected() == expected
    assert page.page.locator(".hd-rows td:last-child").all_inner_texts() == list(map(str, expected))


def test_the_saved_selection_is_inert(opened):
    texts = ["=1+1", " +SUM(A1)", "@x", "-2", 'a,"b"', "<img src=x onerror=alert(1)>", None, "é"]
    page = opened(hd({"a": range(8), "b": [0.5] * 8, "=t": texts}).xy("a", "b").tooltip("=t"))
    corner, size = page.box()
    page.drag(corner + 1, corner + size, holding="Shift")
    with page.page.expect_download() as download:
        page.page.click("text=Save CSV")
    lines = list(csv.reader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert lines[0] == ["'=t", "a", "b", "row"]
    assert [line[0] for line in lines[1:]] == ["'=1+1", "' +SUM(A1)", "'@x", *texts[3:6], "", "é"]
    assert page.page.locator(".hd-panel img").count() == 0


def test_it_holds_only_what_it_can_show():
    table = many(3_000).with_columns(secret=pl.format("Secret{}", pl.int_range(3_000)))
    chart = hd(table).xy("column_0", "column_1").tooltip("name").label("name")
    beyond = table.filter(pl.col("column_0") > 0)["name"]
    assert "Secret" not in held(chart) and f'"{beyond[0]}"' in held(chart)
    contents = held(chart.style(x_limits=(-99, 0)))
    assert not any(f'"{name}"' in contents for name in beyond)
    assert "Item" not in held(hd(table).xy("column_0").density().tooltip("name"))


def test_past_its_limit_a_page_says_what_it_sampled(monkeypatch):
    monkeypatch.setattr("hdgram.scene.views.scatter.PAGE_ROWS", 2_500)
    assert "random sample of 2,500 of 3,000 rows" in held(chart_of(3_000))


def test_a_notebook_gets_a_page_when_the_chart_needs_one():
    for chart, needs in (
        (chart_of(100), False),
        (chart_of(100).search("name"), True),
        (chart_of(21_000), True),
    ):
        data, _ = chart._repr_mimebundle_()
        assert ("text/html" in data, "application/vnd.vegalite.v5+json" in data) == (
            needs,
            not needs,
        )


@pytest.fixture
def pictured(tmp_path, monkeypatch):
    (folder := tmp_path / "own").mkdir()
    monkeypatch.chdir(folder)
    Image.new("RGB", (900, 600), "red").save("red.jpg")
    Image.fromarray(np.array([[0, 40_000]], np.uint16)).save("deep.png")
    Image.new("RGB", (9, 9)).save(tmp_path / "outside.png")

    def chart(*values):
        table = pl.DataFrame({"a": range(len(values)), "b": 1.5, "file": values})
        return hd(table).xy("a", "b").tooltip(image="file")

    return chart


def test_a_tooltip_shows_a_thumbnail_from_a_path_or_bytes(opened, pictured, tmp_path):
    raw = (tmp_path / "own" / "deep.png").read_bytes()
    for value, size, last in (("red.jpg", (128, 85), (254, 0, 0)), (raw, (2, 1), (255,) * 3)):
        page = opened(pictured(value, None))
        page.page.mouse.move(*page.rows()[0])
        source = page.page.get_attribute(".hd-tooltip img", "src")
        picture = Image.open(io.BytesIO(base64.b64decode(source.split(",")[1]))).convert("RGB")
        assert picture.size == size and picture.getpixel((1, 0)) == pytest.approx(last, abs=2)


@pytest.mark.parametrize(
    ("value", "message"),
    [("absent.png", "absent.png.*No such"), (b"text", "no picture"), (3, "paths or bytes")],
)
def test_a_bad_picture_is_named(pictured, value, message):
    with pytest.raises(HdgramError, match=message):
        pictured(value).to_html()


@pytest.mark.parametrize("path", ["../outside.png", "link.png", "{}/outside.png"])
def test_a_spec_file_opens_no_picture_outside_its_folder(pictured, tmp_path, monkeypatch, path):
    (tmp_path / "own" / "link.png").symlink_to(tmp_path / "outside.png")
    outside = pictured(path.format(tmp_path)).save("outside.hd.json").resolve()
    inside = pictured("red.jpg").save("inside.hd.json").resolve()
    monkeypatch.chdir(tmp_path)
    assert "data:image/jpeg" in held(hdgram.load(inside))
    with pytest.raises(HdgramError, match="outside the folder"):
        hdgram.load(outside).to_html()
