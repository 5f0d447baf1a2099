"""Labels keep off the data and each other, and are plainly with what they name."""

import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_rgb
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from hdgram import datasets, hd
from hdgram.scene.guides.placer import Ink, Target, place
from hdgram.scene.guides.spacing import text_boxes, wrapped
from tests.drawn import Drawn

SIZE = np.array([400.0, 300.0])
WINE = hd(datasets.wine()).normalize().color("cultivar")


def box(centre, sides):
    return Bbox([centre - sides / 2 + 0.2, centre + sides / 2 - 0.2])


def pixels(plot, at):
    return plot.coordinates.pixels(plot.coordinates.project(at), plot.width, plot.height)


def written(plot):
    """Each line of text with a halo: its words, its box and its colour."""
    for layer in (own for own in plot.layers if own.shape == "text" and own.halo):
        rows, texts = layer.rows, layer.rows.text.to_list()
        centres = pixels(plot, rows.at) + (0 if rows.nudge is None else rows.nudge * [1, -1])
        sides = text_boxes(texts, layer.size) - [0, 2]
        yield from zip(texts, map(box, centres, sides, strict=True), itertools.repeat(layer.color))


def islands(across, name="topic number {}"):
    """Groups on a grid, so that the inner ones have neighbours on every side."""
    group = np.arange(across**2).repeat(40)
    at = np.column_stack(np.divmod(group, across))
    at = at + np.random.default_rng(0).uniform(-0.3, 0.3, at.shape)
    return pl.DataFrame({"x": at[:, 0], "y": at[:, 1], "group": [name.format(g) for g in group]})


def plot_of(chart):
    return next(chart._scene().figure.plots())


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.integers(1, 30), st.floats(5, 120))
def test_no_label_leaves_the_plot_or_meets_a_label_or_a_leader(seed, count, spread):
    rng = np.random.default_rng(seed)
    dots = (SIZE / 2 + rng.normal(0, spread, (count, 2))).clip(1, SIZE - 1)
    sides = np.column_stack([rng.uniform(10, 90, count), np.full(count, 12)])
    targets = [Target(dot[None], own, 3) for dot, own in zip(dots, sides, strict=True)]
    title = np.array([[[200, 280], [60, 8]]])
    spots = place(targets, Ink(dots, 2, SIZE), title)
    found = [
        (dot, s, box(s.centre, own)) for dot, s, own in zip(dots, spots, sides, strict=True) if s
    ]
    assert found
    boxes = [box(title[0, 0], 2 * title[0, 1]), *(own for *_, own in found)]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    for dot, spot, own in found:
        assert (own.min >= 0).all() and (own.max <= SIZE).all()
        if spot.elbow is None:
            assert np.linalg.norm(dot - dot.clip(own.min, own.max)) < 6
        else:
            leader = Path([dot, spot.elbow])
            assert not any(leader.intersects_bbox(b, False) for b in boxes if b is not own)


def test_a_label_gives_up_the_only_place_that_a_later_one_has():
    dots, sides = np.array([[70.0, 7.0], [3.0, 7.0]]), np.array([50.0, 12.0])
    targets = [Target(dots[:1], sides, 3, side=np.array([-1, 0])), Target(dots[1:], sides, 3)]
    ink = Ink(dots, 2, np.array([130.0, 14.0]))
    first, second = place(targets, ink, np.empty((0, 2, 2)), leaders=False)
    assert second.centre[0] < 70 < first.centre[0]


@pytest.mark.parametrize("across", [3, 5, 6])
def test_no_group_is_named_on_another_and_each_name_is_nearest_or_led_to_its_own(across):
    rows = islands(across, "topic{}")
    plot = plot_of(hd(rows).color("group").label("group"))
    dots, groups = pixels(plot, rows["x", "y"].to_numpy()), rows["group"].to_numpy()
    leaders = [own.rows for own in plot.layers if own.shape == "segment"]
    ends = [
        pixels(plot, np.array(pair)) for own in leaders for pair in zip(own.at, own.to, strict=True)
    ]
    labels = list(written(plot))
    assert sorted(text for text, *_ in labels) == sorted(set(groups))
    for text, own, _ in labels:
        gaps = np.linalg.norm(dots - dots.clip(own.min, own.max), axis=1)
        assert set(groups[gaps == 0]) <= {text}
        feet = [foot for foot, elbow in ends if own.padded(2.5).contains(*elbow)]
        pointed_at = [np.linalg.norm(dots - foot, axis=1).argmin() for foot in feet]
        assert text in groups[pointed_at or [gaps.argmin()]]


def test_labels_take_their_groups_colours_dark_enough_to_read():
    def luminance(color):
        rgb = np.array(to_rgb(color))
        return np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92) @ [
            0.2126,
            0.7152,
            0.0722,
        ]

    palette = {"class_0": "#ffdd00", "class_1": "#0000aa", "class_2": "#aa0000"}
    plot = plot_of(WINE.color("cultivar", palette=palette).label("cultivar"))
    inks = {text: ink for text, _, ink in written(plot)}
    assert (inks["class_1"], inks["class_2"]) == ("#0000aa", "#aa0000")
    red, green, blue = to_rgb(inks["class_0"])
    assert red > green > blue == 0
    assert 4.5 <= 1.05 / (luminance(inks["class_0"]) + 0.05) < 5


@given(st.text("ab_ -/é漢", max_size=60))
def test_wrapping_loses_no_letter(text):
    assert "".join(wrapped(text)).replace(" ", "") == text.replace(" ", "")


def test_long_names_wrap_evenly():
    assert wrapped("card payment not recognised") == ["card payment", "not recognised"]
    assert wrapped("wrong_amount_of_cash_received") == ["wrong_amount_of_", "cash_received"]


@pytest.mark.parametrize(
    "view", [WINE, WINE.reduce(dims=3), WINE.reduce(dims=5).tour(frames=30)], ids=range(3)
)
def test_arrows_groups_and_titles_keep_apart_in_a_plane_a_cube_and_a_tour(view):
    labels = list(written(plot_of(view.axes(4).label("cultivar"))))
    assert len(labels) >= 7
    assert not any(a[1].overlaps(b[1]) for a, b in itertools.combinations(labels, 2))


def test_labels_keep_off_bubbles():
    table = {"x": [0, 1, 2, 1.2], "y": [0, 1, 2, 1], "n": [1, 900, 1, 1], "name": list("abcd")}
    plot = plot_of(hd(table).xy("x", "y").size("n", largest=3_600).label("name"))
    centre, labels = pixels(plot, np.ones((1, 2)))[0], list(written(plot))
    assert len(labels) == 4
    assert min(np.linalg.norm(centre - centre.clip(b.min, b.max)) for _, b, _ in labels) >= 29


def test_a_legend_goes_only_if_the_plot_names_its_colours():
    many, few = (hd(islands(across, "g{}")).color("group") for across in (5, 2))
    assert (Drawn(many).legend, len(set(Drawn(many).texts("mark")))) == ([], 25)
    assert len(Drawn(many.style(legend=True)).legend) == 25
    strewn = hd(islands(5, "g{}").with_columns(pl.col("group").shuffle(0))).color("group")
    assert (len(Drawn(strewn).legend), Drawn(strewn).texts("mark")) == (25, [])
    assert Drawn(few.label("group")).legend == Drawn(few.xy("group", "x")).legend == []
    assert len(Drawn(few.label("group") | few).legend) == 4
