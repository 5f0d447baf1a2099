"""`vectorize`: the words of a text column become the features."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.roles import is_categorical
from hdgram.data.space import Space
from hdgram.data.table import Table
from hdgram.errors import HdgramError, counted
from hdgram.methods.arrays import Array, Matrix
from hdgram.records.columns import Column
from hdgram.records.kinds import Choice, Either, Flag, Many, Text, Whole
from hdgram.records.record import option
from hdgram.steps.catalog import check_method_options, entry
from hdgram.steps.step import Fit, Outcome, Step

METHODS = {
    "count": entry("word counts", ""),
    "tfidf": entry("TF-IDF", ""),
    "lda": entry("LDA", "", "dims"),
    "nmf": entry("NMF", "", "dims"),
}
_TOPICS = 10
_ADDRESS = re.compile(r"https?://\S+")


class Vectorize(Step):
    verb = "vectorize"
    column: str = option(Column(key=True))
    method: str = option(Choice(*METHODS), default="tfidf", compares=True)
    dims: int | None = option(Whole(1, 1_000), default=None, compares=True)
    max_words: int = option(Whole(1), default=10_000, compares=True)
    stop_words: bool | tuple[str, ...] = option(Either(Flag(), Many(Text())), default=True)

    def check_comparison(self) -> None:
        check_method_options(self, METHODS)

    def run(self, table: Table, seed: int) -> Outcome:
        from sklearn.feature_extraction import text

        from hdgram.methods.borrowed import borrowing

        table = table.in_memory()
        texts = _texts(table, self.column)
        kind = text.TfidfVectorizer if self.method in ("tfidf", "nmf") else text.CountVectorizer
        stop = "english" if self.stop_words is True else list(self.stop_words or ()) or None
        counter = kind(
            preprocessor=_plain,
            stop_words=stop,
            max_features=self.max_words,
            min_df=1 + (len(texts) > 200),
        )
        with borrowing(f"vectorize({self.column!r})"):
            counts = counter.fit_transform(texts)
            words, model = counter.get_feature_names_out(), self._topic_model(seed)
            if model is not None:
                model.fit(counts)
        label = METHODS[self.method].label
        if model is None:
            fit = _Words(self.column, counter, None, tuple(words))
            return Outcome(
                fit.added(table, counts),
                fit,
                (f"{label} of {counted(len(words), 'word')} in {self.column}",),
            )
        tops = [
            words[np.argsort(-weights, kind="stable")[:10]].tolist()
            for weights in model.components_
        ]
        names = tuple(f"topic {n}: {', '.join(top[:3])}" for n, top in enumerate(tops, 1))
        fit, topics = (
            _Words(self.column, counter, model, names),
            pl.DataFrame({"topic": names, "words": tops}),
        )
        note = f"{counted(len(names), 'topic')} of {self.column} by {label}"
        return Outcome(fit.added(table, counts), fit, (note,), extras={"topics": topics})

    def _topic_model(self, seed: int) -> Any:
        from sklearn.decomposition import NMF, LatentDirichletAllocation

        kind = {"lda": LatentDirichletAllocation, "nmf": NMF}.get(self.method)
        return kind and kind(self.dims or _TOPICS, random_state=seed)


def _plain(text: str) -> str:
    return _ADDRESS.sub(" ", text).lower()


def _texts(table: Table, column: str) -> list[str]:
    values = table.column(column)
    if not is_categorical(values.dtype):
        raise HdgramError(f"vectorize() takes text, and {column!r} holds {values.dtype} values.")
    return values.cast(pl.String).fill_null("").to_list()


@dataclass(frozen=True)
class _Words(Fit):
    column: str
    counter: Any
    topics: Any
    names: tuple[str, ...]

    def apply(self, table: Table) -> Table:
        table = table.in_memory()
        return self.added(table, self.counter.transform(_texts(table, self.column)))

    def added(self, table: Table, counts: Matrix) -> Table:
        from scipy.sparse import csr_array

        x = csr_array(counts)
        if self.topics is not None:  # a text with no known word has no topics
            x = np.where(x.sum(axis=1)[:, None] > 0, self.topics.transform(counts), np.nan)
        return table.with_matrix(x, self.names, space=Space(scaled=True), gaps=None, members=None)

    def invert(self, x: Array, group: Any) -> Array:
        raise HdgramError("vectorize() has no inverse.")
