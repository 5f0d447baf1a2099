"""Figures for print, measured in the files that are saved."""

import base64
import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
import vl_convert
from PIL import Image
from scipy.ndimage import gaussian_filter

from hdgram import HdgramError, datasets, hd
from hdgram.render.raster.canvas import Canvas
from tests.lettering import SVG, faults, words

IRIS = hd(datasets.iris()).color("species")
MAP = IRIS.reduce().ellipse().label("species").axes().style("Irises")
PANELS = (
    (MAP | IRIS.color("petal_length"))
    & (IRIS.heatmap("species", dots=True) | IRIS.xy("species", "petal_width").violin())
).style(tags="a")
MM = 72 / 25.4


def svg_of(chart, folder, **options):
    return ElementTree.parse(chart.save(folder / "f.svg", **options)).getroot()


def points_to_a_unit(svg):
    return float(svg.get("width").removesuffix("mm")) * MM / float(svg.get("viewBox").split()[2])


def ink(picture):
    return 255 - np.asarray(picture.convert("L"), float)


@pytest.mark.parametrize(
    ("chart", "width", "mm"),
    [(MAP, "89mm", 89), (PANELS, "18.3 cm", 183), (IRIS.splom(), "5in", 127)],
)
def test_a_figure_fills_its_width_with_text_of_seven_points(chart, width, mm, tmp_path):
    svg = svg_of(chart, tmp_path, width=width)
    assert float(svg.get("width").removesuffix("mm")) == pytest.approx(mm, abs=0.01)
    assert not faults(svg)
    sizes = {(own.role, round(own.size * points_to_a_unit(svg), 1)) for own in words(svg)}
    assert {size for role, size in sizes if role.startswith(("axis", "legend"))} == {7}
    assert all(6 <= size <= 9 for _, size in sizes)
    drawn = Image.open(
        io.BytesIO(vl_convert.svg_to_png((tmp_path / "f.svg").read_text("utf-8"), scale=2))
    )
    inked = np.flatnonzero(ink(drawn).max(axis=0) > 20) / drawn.width * mm
    assert inked[0] < 2
    assert inked[-1] > mm - 3


@pytest.mark.parametrize(("suffix", "dpi"), [(".png", None), (".tiff", 600)])
def test_pixels_are_as_many_as_the_width_and_dpi_say(suffix, dpi, tmp_path):
    with Image.open(MAP.save(tmp_path / f"f{suffix}", width="89mm", dpi=dpi)) as picture:
        assert picture.format == suffix[1:].upper()
        assert list(map(float, picture.info["dpi"])) == pytest.approx([dpi or 300] * 2, abs=0.01)
        assert picture.width == round(89 / 25.4 * (dpi or 300))
        assert not ink(picture)[:, [0, -1]].any()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's pdftotext")
def test_a_pdf_has_its_width_and_text_of_its_size(tmp_path):
    path = IRIS.style(font_size=9).save(tmp_path / "f.pdf", width="252pt")
    page = subprocess.check_output(["pdftotext", "-bbox", path, "-"], text=True)
    assert float(re.search(r'<page width="([\d.]+)', page)[1]) == pytest.approx(252, abs=0.01)
    left, right = map(float, re.search(r'xMin="(\S+)" \S+ xMax="(\S+)" \S+>setosa<', page).groups())
    assert right - left == pytest.approx(2.946 * 9, rel=0.01)  # by Adobe's widths for Helvetica


def test_a_font_reaches_every_word_in_both_renderers(tmp_path):
    """matplotlib brings this font, whose narrow letters are twice as wide as the usual one's."""
    chart = PANELS.style(font="dejavu sans mono", font_size=8, subtitle="little fillies")
    svg = svg_of(chart, tmp_path, width="183mm")
    assert {own.font.split(",")[0] for own in words(svg)} == {"'DejaVu Sans Mono'"}
    assert {own.size for own in words(svg) if own.role == "legend-label"} == {8}
    painted = ink(Image.open(chart.save(tmp_path / "f.png", width="183mm", dpi=192)))
    drawn = vl_convert.svg_to_png((tmp_path / "f.svg").read_text("utf-8"), scale=2)
    drawn = ink(Image.open(io.BytesIO(drawn)))
    tall, wide = np.minimum(painted.shape, drawn.shape)
    assert np.abs(gaussian_filter(painted[:tall, :wide] - drawn[:tall, :wide], 4)).max() < 40


def test_a_font_reaches_words_that_move():
    chart = IRIS.tour().style(font="DejaVu Sans Mono", font_size=16, caption=False)
    scene = chart._scene()
    still = Canvas(scene, 1, playing=False).picture
    frame = Canvas(scene, 1, playing=True).frame(
        next(scene.figure.plots()).coordinates.still / (scene.frames - 1)
    )
    apart = ink(still) - ink(Image.fromarray(frame))
    assert np.abs(gaussian_filter(apart, 3)).max() < 20


def test_on_a_screen_larger_text_leaves_the_plot_its_size(tmp_path):
    chart = MAP.style(width=400, font_size=22)
    svg, (plot,) = svg_of(chart, tmp_path), chart._scene().figure.plots()
    assert plot.width == pytest.approx(400)
    assert {own.size for own in words(svg) if own.role != "title-text"} <= {20, 22, 24}
    assert not faults(svg)


@pytest.mark.parametrize("rows", [6_000, 21_000])
def test_dense_points_are_an_image_at_the_dpi_and_text_stays_text(rows, tmp_path):
    x, y = np.random.default_rng(0).uniform(size=(2, rows))
    table = pl.DataFrame({"x": x, "y": y * (x > 0.5), "side": np.where(y > 0.5, "up", "down")})
    chart = hd(table).xy("x", "y").color("side", palette={"up": "#ff0000", "down": "#0000ff"})
    svg = svg_of(chart, tmp_path, width="60mm", dpi=400)
    (image,) = svg.iter(f"{SVG}image")
    url = next(value for name, value in image.items() if name.endswith("href"))
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))))
    inches = float(image.get("width")) * points_to_a_unit(svg) / 72
    assert 399 < pixels.shape[1] / inches < 410
    top_left, top_right = (
        own.reshape(-1, 4) for own in np.array_split(pixels[:150], 3, axis=1)[::2]
    )
    assert not top_left[:, 3].any()
    red, _, blue, _ = top_right[top_right[:, 3] > 100].mean(axis=0)
    assert red > 200 > 50 > blue
    assert {"up", "down", "side"} <= {own.text for own in words(svg)}
    assert len(list(svg.iter(f"{SVG}path"))) < 1_200


def test_a_width_that_is_too_small_names_one_that_will_do(tmp_path):
    with pytest.raises(HdgramError, match=r"too small: with 7-point text.* needs \d+ mm") as error:
        PANELS.save(tmp_path / "f.svg", width="40mm")
    assert not list(tmp_path.iterdir())
    needed = re.search(r"\d+ mm", str(error.value))[0]
    assert svg_of(PANELS, tmp_path, width=needed).get("width") == needed.replace(" ", "")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("f.pdf", {"width": 89}, "mm, cm, in or pt, such as '89mm', not 89"),
        ("f.pdf", {"width": "89px"}, "mm, cm, in or pt"),
        ("f.pdf", {"width": "0mm"}, "from 1pt to 200in"),
        ("f.png", {"dpi": 0}, "dpi"),
        ("f.png", {"width": "89mm", "scale": 2}, "Drop scale="),
        ("f.png", {"width": "100in", "dpi": 2_400}, "million pixels"),
        ("f.html", {"width": "89mm"}, "is for .pdf, .svg, .png and .tiff"),
        ("f.hd.json", {"dpi": 300}, "is for .pdf, .svg, .png and .tiff"),
    ],
)
def test_a_bad_size_is_refused(name, options, message, tmp_path):
    with pytest.raises(HdgramError, match=message):
        IRIS.save(tmp_path / name, **options)


def test_a_missing_font_lists_near_ones():
    with pytest.raises(HdgramError, match="no such font .* nearest names are 'DejaVu Serif', '"):
        IRIS.style(font="Deja Vu Serf").to_dict()
