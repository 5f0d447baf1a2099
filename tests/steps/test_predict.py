"""Held-out predictions."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from hdgram import HdgramError, datasets, hd
from tests.planted import spread_out


def test_predictions_are_held_out():
    x, y = spread_out(300), np.random.default_rng(1).integers(2, size=300)
    assert metrics.accuracy_score(y, hd(x).predict("tree", y).collect()["predicted"]) < 0.62
    assert hd(datasets.iris()).predict("lda", "species").quality()["accuracy"].item() > 0.95
    np.testing.assert_allclose(
        hd(x).predict("linear", x @ np.arange(5)).collect()["predicted"], x @ np.arange(5)
    )


def test_rows_without_a_target_are_predicted_too():
    frame = datasets.iris().with_columns(pl.when(pl.int_range(150) > 2).then("species"))
    result = hd(frame).predict("lda", "species", probabilities=True).collect()
    assert result.columns == [
        "species",
        "predicted",
        "confidence",
        "setosa",
        "versicolor",
        "virginica",
    ]
    assert result["predicted"][:3].to_list() == ["setosa"] * 3
    np.testing.assert_allclose(result[:, 3:].sum_horizontal(), 1)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x,
        lambda x: x * np.logspace(-6, 6, 60) + 1e3,
        lambda x: np.column_stack([x, x[:, :5].sum(axis=1), np.ones(len(x))]),
    ],
)
def test_lda_of_a_tall_table_is_scikit_learns_usual_one(change):
    rng = np.random.default_rng(0)
    y = rng.choice(3, 3_000, p=[0.6, 0.3, 0.1])
    x = change(rng.normal(size=(3_000, 60)) + rng.normal(0, 0.2, (3, 60))[y])
    fitted = hd(x).predict("lda", y, probabilities=True).fit()
    expected = LinearDiscriminantAnalysis().fit(x, y).predict_proba(x)
    np.testing.assert_allclose(fitted.transform(x).to_numpy(), expected, atol=1e-3)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "change",
    [
        lambda x: x,
        lambda x: x * np.geomspace(1e-6, 1e6, 200) + 1e3,
        lambda x: np.c_[x, np.full(len(x), 3.0)],
        lambda x: x[:, :10] @ x[:10],
        lambda x: np.repeat(x[::2], 2, axis=0),
    ],
)
def test_lda_of_a_wide_table_is_scikit_learns_usual_one(change, classes):
    rng = np.random.default_rng(0)
    y = np.repeat(rng.choice(classes, 80), 2)
    x = change(rng.normal(size=(160, 200)) + rng.normal(0, 0.2, (classes, 200))[y])
    fitted = hd(x[:100]).predict("lda", y[:100], probabilities=True).fit()
    expected = LinearDiscriminantAnalysis().fit(x[:100], y[:100]).predict_proba(x[100:])
    np.testing.assert_allclose(fitted.transform(x[100:]).to_numpy(), expected, atol=1e-5)


def test_a_target_among_the_features_is_refused():
    with pytest.raises(HdgramError, match="would see its target"):
        hd(spread_out()).predict("linear", "x1").collect()


def test_confidence_is_the_held_out_probability_of_the_own_label_and_finds_wrong_ones():
    iris = datasets.iris()
    wrong = iris.with_columns(iris["species"].clone().scatter([3, 110], "versicolor"))
    spec = hd(wrong).predict("logistic", "species")
    rows, shares = (
        spec.collect(),
        hd(wrong).predict("logistic", "species", probabilities=True).collect(),
    )
    own = [shares[str(label)][i] for i, label in enumerate(wrong["species"])]
    np.testing.assert_allclose(rows["confidence"], own)
    assert rows["confidence"].arg_min() == 3
    assert spec.fit().transform(iris[:2]).collect()["confidence"].min() > 0.8
    assert spec.fit().transform(iris[:2, :4]).collect()["confidence"].is_null().all()
    theirs = hd(wrong.with_columns(confidence=pl.lit("high"))).predict("lda", "species").collect()
    assert theirs["confidence"][0] == "high"
