"""Rows at one position show their number."""

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import pdist

from hdgram import HdgramError, datasets, hd
from tests.drawn import Drawn, caption

RNG = np.random.default_rng(0)
ANSWERS = pl.DataFrame(RNG.binomial(4, 0.55, (500, 2)) + 1, ["q1", "q2"]).with_columns(
    arm=RNG.choice(["a", "b"], 500)
)


def assert_none_is_hidden(drawn):
    assert pdist(drawn.positions()).min() >= 0.9 * np.sqrt(drawn.items()[0]["size"])


def test_every_answer_of_a_survey_is_seen_counted_and_true():
    chart = hd(ANSWERS).color("arm")
    drawn = Drawn(chart)
    assert drawn.count() == 500
    assert_none_is_hidden(drawn)
    counts = ANSWERS.group_by("q1", "q2").len()["len"]
    assert set(drawn.texts("mark")) == {f"×{count}" for count in counts if count > 4}
    told = sorted((int(row["q1"]), int(row["q2"]), row["arm"]) for row in drawn.spoken())
    assert told == sorted(ANSWERS.rows())
    assert "same position" in caption(chart)


def test_a_pile_among_close_rows_is_numbered_and_not_spread():
    at = np.vstack([np.zeros((300, 2)), RNG.exponential(size=(200, 2)) ** 2])
    drawn = Drawn(chart := hd(at))
    assert len(np.unique(drawn.positions(), axis=0)) <= 201
    assert set(drawn.texts("mark")) == {"×300"}
    assert "299 rows lie exactly under others" in caption(chart)


def test_a_few_ties_change_nothing():
    iris = datasets.iris()
    drawn = Drawn(hd(iris).xy("sepal_length", "sepal_width"))
    assert np.corrcoef(drawn.positions()[:, 0], iris["sepal_length"])[0, 1] == pytest.approx(1)
    assert drawn.texts("mark") == []


def test_a_swarm_stacks_ties_that_no_line_holds():
    drawn = Drawn(hd(ANSWERS).xy("arm", "q1"))
    assert_none_is_hidden(drawn)
    told = sorted((row["arm"], int(row["q1"])) for row in drawn.spoken())
    assert told == sorted(ANSWERS["arm", "q1"].rows())


def test_density_stays_within_each_category():
    chart = hd(datasets.iris()).xy("species", "sepal_width").density()
    (outlines,) = (own.rows for own in chart._scene().figure.layers if own.shape == "polygon")
    np.testing.assert_array_equal(np.rint(outlines.at[:, 0]), outlines.path)
    with pytest.raises(HdgramError, match="crosstab"):
        hd(ANSWERS.with_columns(other="arm")).xy("arm", "other").density().to_dict()
