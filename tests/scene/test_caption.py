"""A caption is two lines of sentences, and never drops what could mislead."""

import pickle

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdgram import datasets, hd
from hdgram.errors import Aside, Caveat, Finding
from hdgram.scene.caption import caption, sentence
from tests import drawn

IRIS = hd(datasets.iris()).color("species")
TEXTS = st.lists(st.sampled_from(["ab", "rows", "were", "12", "estimated"]), min_size=1).map(
    " ".join
)


def test_findings_lead_and_asides_go_first():
    notes = [Aside("150 rows"), "mapped by PCA", Caveat("t-SNE was cut short"), Finding("no sign")]
    assert caption(notes, 80) == ["No sign. t-SNE was cut short. Mapped by PCA. 150 rows."]
    assert caption(notes, 24) == ["No sign. t-SNE was cut", "short. Mapped by PCA."]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from([str, Aside, Caveat, Finding]), TEXTS), max_size=8),
    st.integers(0, 120),
)
def test_only_caveats_can_take_it_past_two_lines(parts, columns):
    notes = [kind(f"{text} n{i}") for i, (kind, text) in enumerate(parts)]
    caveats, lines = [note for note in notes if isinstance(note, Caveat)], caption(notes, columns)
    assert all(sentence(note) in " ".join(lines) for note in caveats)
    assert len(lines) <= max(2, len(caption(caveats, columns)))
    assert all(len(line) <= max(columns, 24) for line in lines)


def test_caveats_are_shortened_before_they_take_a_third_line():
    note = pickle.loads(pickle.dumps(Caveat("some rows " * 9 + "are gone", brief="rows are gone")))
    assert len(caption([note], 60)) == 2
    assert caption([note], 40) == ["Rows are gone."]


def test_a_narrow_chart_keeps_every_caveat():
    rows = datasets.penguins().with_columns(pl.col("bill_depth_mm").replace(18.7, None))
    said = drawn.caption(hd(rows).sample(300).test("species").style(width=120))
    assert said.startswith("The species groups differ")
    for phrase in ("features: year", "300 of 344", "z-scored", "missing values filled in"):
        assert phrase in said


def test_an_ordination_keeps_its_distance_and_stress():
    chart = IRIS.sample(30).reduce("mds", metric="braycurtis", ordinal=True).style(width=120)
    assert "Bray–Curtis distances, non-metric, stress 0." in drawn.caption(chart)


def test_a_column_keeps_its_case():
    said = drawn.caption(
        hd(datasets.wine()).normalize("none").reduce().test("cultivar").axes("hue")
    )
    assert all(name in said for name in ("proline", "cultivar", "hue"))


def test_what_titles_and_axes_say_is_not_said_again():
    small = IRIS.sample(40)
    assert "PCA" not in drawn.caption(small)
    assert "t-SNE" not in drawn.caption(small.reduce("tsne", perplexity=[5, 10]))
    assert "z-scored" not in drawn.caption(small.normalize(["zscore", "unit"]))
    assert "Mapped by PCA" in drawn.caption(small.style(x_title="size", y_title="shape"))
    assert "perplexity 5" in drawn.caption(small.reduce("tsne", perplexity=5))


@pytest.mark.parametrize(
    "chart",
    [
        IRIS.reduce().color("dim1"),
        IRIS.reduce(dims=3).select(["dim1", "dim3"]),
        IRIS.select(top=2).normalize("sphere"),
        IRIS.reduce().align(by="species", method="harmony"),
        IRIS.reduce(dims=4).parallel(),
        IRIS.reduce(dims=4).splom(),
        IRIS.reduce(dims=4).correlations(),
        IRIS.reduce(dims=4).heatmap(),
        IRIS.reduce(dims=4).tour(frames=3),
        IRIS.scree(measures=["knn_recall", "explained_variance"]),
    ],
    ids=repr,
)
def test_no_column_name_of_ours_is_drawn(chart):
    assert not drawn.PRIVATE_WORDS.findall(" ".join(drawn.Drawn(chart).texts()))


def test_a_shared_note_stays_unless_every_panel_says_it():
    assert "PCA" not in drawn.caption(IRIS | IRIS)
    assert "Mapped by PCA" in drawn.caption(IRIS | IRIS.style(x_title="size", y_title="shape"))
    logged = hd(datasets.iris().drop("species").to_numpy()).normalize("log1p").color("x1")
    assert "log(1 + x)" in drawn.caption(logged)


def test_explain_keeps_what_a_caption_has_no_room_for():
    chart = IRIS.sample(100).normalize().ellipse().trend().style(width=120)
    assert "95%" not in drawn.caption(chart)
    assert "ellipses hold 95%" in chart.explain()
    assert "cannot be drawn: " in IRIS.reduce("mds").axes().explain()


def test_a_pca_on_the_way_says_how_many_components():
    chart = hd(datasets.wine().head(40)).normalize().reduce(dims=5).reduce("mds")
    assert "Reduced to 5 dimensions by PCA" in drawn.caption(chart)


def test_filters_and_means_count_rows_once():
    twice = IRIS.filter("sepal_length > 5").filter("sepal_width > 3")
    assert drawn.caption(twice).lower().count("filtered from") == 1
    assert "Filtered from 150 rows" in drawn.caption(twice)
    means = drawn.caption(IRIS.aggregate("species"))
    assert "150 rows were replaced by the mean for each species" in means
    assert "3 groups" not in means


@pytest.mark.parametrize(
    ("chart", "titles"),
    [
        (IRIS.reduce("classical_mds", metric=["braycurtis", "cosine"]), ["Bray–Curtis", "cosine"]),
        (IRIS.normalize(["zscore", "unit"]), ["z-scored", "scaled to 0–1"]),
        (IRIS.reduce("isomap", n_neighbors=[30, 60]), ["neighbours = 30", "neighbours = 60"]),
    ],
)
def test_panels_are_titled_in_plain_words(chart, titles):
    assert [cell.title for cell in chart._scene().figure.cells] == titles


def test_a_morph_credits_none_of_its_maps_with_all():
    said = drawn.caption(IRIS.reduce(["tsne", "mds"]).animate(on="method"))
    assert "150 rows" in said
    assert "t-SNE" not in said
