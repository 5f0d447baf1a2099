"""Words and topics."""

import numpy as np
import pytest
from sklearn import feature_extraction

from hdgram import hd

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
