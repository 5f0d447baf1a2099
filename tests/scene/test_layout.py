"""Compositions, legends and captions, as Vega sets them out."""

from xml.etree import ElementTree

import numpy as np
import pytest

from hdgram import HdgramError, datasets, hd
from tests.drawn import Drawn, caption
from tests.lettering import faults, words

IRIS = hd(datasets.iris()).color("species")
SIZES = IRIS.xy("petal_length", "petal_width")
STRIPS = IRIS.xy("sepal_width", "species")


def frames(drawn):
    """Each plot's left, top, right and bottom."""

    def walk(mark, left, top):
        for item in mark["items"] if mark["marktype"] == "group" else ():
            x, y = left + item.get("x", 0), top + item.get("y", 0)
            if mark.get("name", "").startswith("plot"):
                yield x, y, x + item["width"], y + item["height"]
            for child in item.get("items", ()):
                yield from walk(child, x, y)

    return np.array(list(walk(drawn.graph, 0, 0))).T


def test_a_lone_plot_spans_the_row_above_it():
    left, top, right, bottom = frames(Drawn((IRIS | SIZES) & STRIPS))
    assert (top[0], bottom[0], left[0]) == (top[1], bottom[1], left[2])
    assert right[1] == pytest.approx(right[2], abs=3)


def test_a_lone_plot_spans_the_column_beside_it():
    left, top, right, bottom = frames(Drawn(IRIS | (SIZES & STRIPS)))
    assert (left[1], right[1], top[0]) == (left[2], right[2], top[1])
    assert bottom[0] == pytest.approx(bottom[2], abs=3)


@pytest.mark.parametrize(
    "chart", [(IRIS | SIZES) & (SIZES | STRIPS), (IRIS & SIZES) | (SIZES & STRIPS)]
)
def test_two_by_two_is_one_table_with_one_legend(chart):
    drawn = Drawn(chart)
    assert [len(set(edges)) for edges in frames(drawn)] == [2, 2, 2, 2]
    assert drawn.legend == ["setosa", "versicolor", "virginica"]


def test_a_stretched_map_keeps_one_scale_and_a_size_that_was_set_holds():
    first, second, third = ((SIZES.style(width=200) | SIZES) & IRIS)._scene().figure.plots()
    assert first.width == 200
    assert third.width > first.width + second.width
    wide, tall = (np.ptp(axis.domain) for axis in (third.coordinates.x, third.coordinates.y))
    assert wide / third.width == pytest.approx(tall / third.height)


@pytest.mark.parametrize("height", [40, 90, 400])
def test_a_colour_bar_is_no_taller_than_its_plot(height):
    drawn = Drawn(SIZES.color("sepal_length").style(height=height, width=200))
    (bar,) = drawn.items("rect", "legend-gradient")
    assert min(height, 100) / 2 < bar["height"] <= height
    assert len(drawn.legend) > 1
    assert not faults(drawn.svg)


def test_tags_stand_in_line_and_one_caption_names_them():
    chart = ((IRIS | SIZES) & STRIPS).style(tags="A")
    a, b, c = (own.box for own in words(Drawn(chart).svg) if own.text in "ABC")
    assert (a.x0, a.y0) == pytest.approx((c.x0, b.y0))
    assert "In (A, C), 150 rows of 4" in caption(((IRIS | SIZES) & IRIS.hull()).style(tags="A"))
    with pytest.raises(HdgramError, match="several panels"):
        IRIS.style(tags="a").to_dict()


def test_a_caption_is_beneath_and_widens_nothing():
    told = "WIDE WORDS, MANY MORE THAN ONE LINE HOLDS. " * 6
    chart = IRIS.style("Title", subtitle="Subtitle")
    drawn, bare = Drawn(chart.style(caption=told)), Drawn(chart.style(caption=False))
    assert caption(chart.style(caption=told)) == told.strip()
    assert drawn.svg.get("width") == bare.svg.get("width")
    downwards = [own.text for own in sorted(words(drawn.svg), key=lambda own: own.box.y0)]
    assert downwards[:2] == ["Title", "Subtitle"]
    assert downwards[-1].endswith("HOLDS.")
    assert not caption((IRIS | SIZES.hull()).style(caption=False))


def test_the_check_for_faults_finds_them():
    text = '<text text-anchor="start" font-size="10px" transform="{}">{}</text>'.format
    slanted = (text(f"translate({x},90) rotate(-40)", "apart") for x in (10, 30))
    parts = text("translate(80,20)", "too long"), text("translate(65,24)", "under"), *slanted
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">{"".join(parts)}</svg>'
    assert faults(ElementTree.fromstring(svg)) == [
        "'too long' is cut off",
        "'too long' lies on 'under'",
    ]
