"""Words and topics."""

import numpy as np
import pytest
from sklearn import feature_extraction

from hdgram import HdgramError, hd, load

TEXTS = [
    "red wine and white wine",
    "goal match team",
    "wine grapes red",
    "team wins match",
    None,
] * 4


def test_tfidf_is_scikit_learns():
    expected = feature_extraction.text.TfidfVectorizer(stop_words="english").fit_transform(
        [t or "" for t in TEXTS]
    )
    np.testing.assert_allclose(hd({"text": TEXTS}).vectorize("text").to_numpy(), expected.toarray())


@pytest.mark.parametrize("method", ["lda", "nmf"])
def test_topics_are_named_after_their_words(method):
    fitted = hd({"text": TEXTS}).vectorize("text", method, dims=2).fit()
    assert {words[0] for words in fitted.topics["words"]} & {"wine"}
    assert any("wine, red" in name for name in fitted.outputs)


def test_embeddings_bring_like_meanings_together_whatever_is_beside_them():
    texts = [
        "This is an example sentence",
        "Each sentence is converted",
        None,
        " ",
        "My card is lost",
        "I cannot find my credit card",
        "word " * 2_000,
    ]
    x = hd({"text": texts}).vectorize("text", "embed").to_numpy()
    assert x.shape == (7, 384) and np.isnan(x[2:4]).all()
    assert x[4] @ x[5] > 0.55 > 0.2 > x[4] @ x[0]
    np.testing.assert_allclose(
        hd({"text": texts[4:5]}).vectorize("text", "embed").to_numpy()[0], x[4], atol=1e-5
    )


def test_a_spec_file_runs_only_a_model_that_its_user_allows(tmp_path, monkeypatch):
    path = (
        hd({"text": ["a cat"]})
        .vectorize("text", "embed", model=str(tmp_path))
        .save(tmp_path / "s.hd.json")
    )
    monkeypatch.delenv("HDGRAM_MODELS", raising=False)
    with pytest.raises(HdgramError, match="HDGRAM_MODELS"):
        load(path).collect()
    monkeypatch.setenv("HDGRAM_MODELS", f"other,{tmp_path}")
    with pytest.raises(HdgramError, match="no model.onnx"):
        load(path).collect()
