"""Texts as counts of their words, or as TF-IDF (Spärck Jones, 1972) in scikit-learn's form.

Unlike scikit-learn's vocabulary, these tallies merge, and so serve a scan or a cluster.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from hdgram.methods.arrays import Array, Matrix

#: From this many texts, a word must occur in two.
_MANY_TEXTS = 200


def _words(texts: pl.Series) -> pl.LazyFrame:
    """A row for each `word` of two or more letters, with the number of its `text`."""
    plain = pl.col("word").cast(pl.String).str.replace_all(r"https?://\S+", " ").str.to_lowercase()
    frame = texts.to_frame("word").lazy().select(plain.str.extract_all(r"\w\w+"))
    return frame.with_row_index("text").explode("word").drop_nulls()


@dataclass(frozen=True)
class WordTally:
    """How many texts there are, and for each `word` its `uses` and the `texts` that have it."""

    count: int
    words: pl.DataFrame

    @classmethod
    def of(cls, texts: pl.Series) -> WordTally:
        tally = {"uses": pl.len().cast(pl.Int64), "texts": pl.n_unique("text").cast(pl.Int64)}
        return cls(len(texts), _words(texts).group_by("word").agg(**tally).collect())

    def __add__(self, other: WordTally) -> WordTally:
        both = pl.concat([self.words, other.words])
        return WordTally(self.count + other.count, both.group_by("word").sum())

    def vocabulary(self, most: int, stop_words: Sequence[str], *, weighted: bool) -> Vocabulary:
        is_stopped = pl.col("word").is_in(list(stop_words))
        usable = self.words.filter(~is_stopped, pl.col("texts") > int(self.count > _MANY_TEXTS))
        kept = usable.sort("uses", "word", descending=[True, False]).head(most).sort("word")
        rarity = np.log((1 + self.count) / (1 + kept["texts"].to_numpy())) + 1
        return Vocabulary(kept["word"], rarity if weighted else None)


@dataclass(frozen=True)
class Vocabulary:
    words: pl.Series
    #: For TF-IDF, each word's smoothed inverse document frequency.
    weights: Array | None

    def transform(self, texts: pl.Series) -> Matrix:
        from scipy.sparse import csr_array

        places = pl.col("word").cast(pl.Enum(self.words), strict=False).to_physical()
        found = _words(texts).with_columns(places).drop_nulls().collect()
        rows, columns = (column.to_numpy().astype(np.int32) for column in found)
        x = csr_array((np.ones(len(rows)), (rows, columns)), (len(texts), len(self.words)))
        if self.weights is not None:
            x.data *= self.weights[x.indices]
            owners = np.arange(len(texts)).repeat(np.diff(x.indptr))
            x.data /= np.sqrt(np.bincount(owners, np.square(x.data)))[owners]
        return x
