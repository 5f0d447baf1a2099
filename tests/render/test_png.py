"""hdgram paints its own PNGs. They must be the pictures that Vega draws."""

import io
import logging

import numpy as np
import pytest
import vl_convert
from PIL import Image
from scipy.ndimage import gaussian_filter

from hdgram import datasets, hd
from hdgram.render import page
from hdgram.render.raster.png import as_png
from tests.planted import spread_out

IRIS = hd(datasets.iris()).color("species")
SUBJECTS = hd(datasets.subjects()).align(by="subject").color("group")
WINE = hd(datasets.wine()).normalize()
CHARTS = {
    "two legends": lambda: IRIS.cluster(k=2).shape("cluster").size("sepal_width").ellipse(),
    "facets": lambda: IRIS.facet("species").hull().label("species").style(theme="dark"),
    "bare rims": lambda: IRIS.hull(opacity=0),
    "cube": lambda: IRIS.reduce(dims=3).axes(),
    "categories down": lambda: IRIS.xy("petal_length", "species"),
    "limits": lambda: IRIS.density().style(x_limits=(-1, 2)),
    "raster": lambda: hd(spread_out(30_000, 2)).color(np.arange(30_000) % 3),
    "animation": lambda: SUBJECTS.color("time").animate(trail=True),
    "morph": lambda: IRIS.reduce(["pca", "mds"]).animate(on="method"),
    "tour": lambda: IRIS.tour("guided", index="lda").hull(),
    "parallel": IRIS.parallel,
    "every symbol": lambda: (
        hd(spread_out(8, 2)).shape(np.arange(8)).size(np.arange(8) + 20.0).style(x_limits=(-1, 1))
    ),
    "wide letters": lambda: IRIS.label("species").style("WM@ ÅÉ gjy ЖШЩ ——", y_title="WWW mmm Ж"),
    "pictures": lambda: hd(datasets.digits()[:40], exclude="digit").image((8, 8)),
    "heat maps": lambda: WINE.correlations() | WINE.cluster(k=3).crosstab("cultivar", "cluster"),
    "dual": lambda: WINE.color("cultivar").dual(),
    "factors": lambda: WINE.factors(3).dimensions().xy("skew", "sd"),
}


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), float)


@pytest.mark.parametrize("name", CHARTS)
def test_a_painted_still_is_what_vega_draws(name):
    chart = CHARTS[name]()
    drawn = pixels(vl_convert.svg_to_png(vl_convert.vegalite_to_svg(chart.to_json()), scale=2))
    painted = pixels(as_png(chart._scene(), 2))
    assert painted.shape == drawn.shape
    # Blurred, since the two smooth their edges differently.
    assert np.abs(gaussian_filter(painted - drawn, (3, 3, 0))).max() < 40


def test_halos_are_as_light_as_the_page():
    chart = (
        hd({"x": [0, 1], "y": [0, 1], "name": ["WWWW", "MMMM"]})
        .label("name", size=30)
        .edges([[0, 1]], width=0)
    )
    drawn = pixels(vl_convert.vegalite_to_png(chart.to_json(), scale=2))
    assert pixels(as_png(chart._scene(), 2)).mean() == pytest.approx(drawn.mean(), abs=0.02)


@pytest.mark.parametrize("suffix", [".png", ".svg"])
def test_a_raster_keeps_each_category_beside_its_name(tmp_path, suffix):
    table = {"x": np.arange(400) % 97, "side": ["top"] * 200 + ["under"] * 200}
    chart = hd(table).xy("x", "side").color("side", palette=["red", "blue"])
    saved = chart.style(raster=True, legend=False).save(tmp_path / f"chart{suffix}")
    png = saved.read_bytes() if suffix == ".png" else vl_convert.svg_to_png(saved.read_text())
    red, _, blue = pixels(png).transpose(2, 0, 1)
    assert np.nonzero(red > blue + 50)[0].max() < np.nonzero(blue > red + 50)[0].min()


def test_saving_logs_nothing(tmp_path, caplog, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    page.library.cache_clear()
    with caplog.at_level(logging.WARNING):
        for name in ("chart.png", "chart.html"):
            IRIS.reduce(dims=3).lines().save(tmp_path / name)
    assert not caplog.records
