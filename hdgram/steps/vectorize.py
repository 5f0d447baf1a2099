"""`vectorize`: the words of a text column become the features."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.dtypes import is_categorical
from hdgram.data.features import SelectedFeatures
from hdgram.data.names import numbered
from hdgram.data.space import Space
from hdgram.data.table import Table
from hdgram.engine.featurewise import fitted_rows
from hdgram.engine.step import Fit, Outcome, Step
from hdgram.errors import HdgramError, Phrase, counted
from hdgram.methods.arrays import Array, Matrix
from hdgram.methods.words import Vocabulary, WordTally
from hdgram.records.columns import Column
from hdgram.records.kinds import Choice, Either, Flag, Many, Text, Whole
from hdgram.records.record import option
from hdgram.records.registry import register

LABELS = {"count": "counts", "tfidf": "TF-IDF", "lda": "LDA", "nmf": "NMF", "embed": ""}
_FULL_NAMES = {
    "count": "counting words",
    "tfidf": "term frequency–inverse document frequency (TF-IDF)",
    "lda": "latent Dirichlet allocation (LDA)",
    "nmf": "non-negative matrix factorisation (NMF)",
    "embed": "a sentence-embedding model",
}
_COUNTING = {"method": ("count", "tfidf", "lda", "nmf")}
_TOPICS = 10


@register
class Vectorize(Step):
    verb = "vectorize"
    procedure = "the texts in {column} were turned into features by {method}"
    encodes = True
    reads_features = False
    column: str = option(Column(key=True))
    method: str = option(Choice(*LABELS), default="tfidf", compares=True)
    dims: int | None = option(
        Whole(1, 1_000), default=None, compares=True, only={"method": ("lda", "nmf")}
    )
    max_words: int = option(Whole(1), default=10_000, compares=True, only=_COUNTING)
    stop_words: bool | tuple[str, ...] = option(
        Either(Flag(), Many(Text())), default=True, only=_COUNTING
    )
    model: str | None = option(Text(), default=None, compares=True, only={"method": ("embed",)})

    def settings(self) -> dict[str, Any]:
        from hdgram.methods.sentences import MODEL

        usual = {"dims": _TOPICS, "model": MODEL}
        own = {n: usual.get(n) if v is None else v for n, v in super().settings().items()}
        return own | {"method": _FULL_NAMES[self.method]}

    def run(self, table: Table, seed: int) -> Outcome:
        from hdgram.methods.sklearn_adapter import library_errors

        if self.method == "embed":
            return self._embedded(table)
        table = table.kept_if_small()
        vocabulary, label = self._vocabulary(table), LABELS[self.method]
        words = vocabulary.words.to_numpy()
        counting = _Words(self.column, vocabulary)
        if (model := self._topic_model(seed)) is None:
            note = f"features are the {label} of {counted(len(words), 'word')} in {self.column}"
            return Outcome(counting.apply(table), counting, (note,))
        rows, sampling = fitted_rows(table, seed)
        counts = counting.apply(rows)
        x = counts.values()
        with library_errors(f"vectorize({self.column!r})"):
            model.fit(x)
        tops = [
            words[np.argsort(-weights, kind="stable")[:10]].tolist()
            for weights in model.components_
        ]
        names = tuple(f"topic {n}: {', '.join(top[:3])}" for n, top in enumerate(tops, 1))
        fit = _Topics(counting, model, names)
        note = f"{counted(len(names), 'topic')} found in {self.column} by {label}"
        extras = {"topics": pl.DataFrame({"topic": names, "words": tops})}
        result = fit.apply(table) if sampling else fit.of_counts(counts)
        return Outcome(result, fit, (note, sampling), extras=extras)

    def _embedded(self, table: Table) -> Outcome:
        from hdgram.methods.sentences import MODEL

        model = self.model or MODEL
        if self.folder and model not in os.environ.get("HDGRAM_MODELS", "").split(","):
            raise HdgramError(
                f"This spec file would fetch and run the model {model!r}. If you trust it, name it "
                "in the environment variable HDGRAM_MODELS, with commas between several."
            )
        fit = _Embedding(self.column, model)
        note = Phrase(f"features are embeddings of {self.column} by {Path(model).name}")
        return Outcome(fit.apply(table), fit, (note,))

    def _vocabulary(self, table: Table) -> Vocabulary:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        _require_text(table, name := self.column)
        tally = table.map_reduce_batches(lambda batch: WordTally.of(batch[name]), [name])
        stop_words = ENGLISH_STOP_WORDS if self.stop_words is True else self.stop_words or ()
        vocabulary = tally.vocabulary(
            self.max_words, stop_words, weighted=self.method in ("tfidf", "nmf")
        )
        if vocabulary.words.is_empty():
            raise HdgramError(
                f"vectorize() found no words to count in {name!r}, besides stop words and, in over "
                "200 texts, those that only one has. Try stop_words=False, or onehot() for labels."
            )
        return vocabulary

    def _topic_model(self, seed: int) -> Any:
        if self.method not in ("lda", "nmf"):
            return None
        from sklearn.decomposition import NMF, LatentDirichletAllocation

        kind = {"lda": LatentDirichletAllocation, "nmf": NMF}[self.method]
        return kind(self.dims or _TOPICS, random_state=seed)


def _require_text(table: Table, column: str) -> None:
    dtype = pl.Float64() if table.holder(column) else table.schema[column]
    if not is_categorical(dtype):
        raise HdgramError(f"vectorize() takes text, and {column!r} holds {dtype} values.")


@dataclass(frozen=True)
class _Words(Fit):
    column: str
    vocabulary: Vocabulary
    no_inverse = "vectorize() has no inverse."

    def apply(self, table: Table) -> Table:
        _require_text(table, self.column)
        return table.replaced(features=SelectedFeatures((), ())).derived(
            [pl.col(self.column)], self._counts, self.vocabulary.words.to_list(), sparse=True,
            earlier=table.history, space=Space(scaled=True, commensurate=True), gaps=None,
            members=None, unmixed=None, unfilled=None,
        )  # fmt: skip

    def _counts(self, texts: pl.DataFrame, _: Matrix) -> Matrix:
        return self.vocabulary.transform(texts.to_series())


@dataclass(frozen=True)
class _Topics(Fit):
    words: _Words
    model: Any
    names: tuple[str, ...]
    no_inverse = _Words.no_inverse

    def apply(self, table: Table) -> Table:
        return self.of_counts(self.words.apply(table))

    def of_counts(self, counts: Table) -> Table:
        return counts.mapped(self._shares, self.names, earlier=counts.earlier)

    def _shares(self, x: Matrix) -> Array:
        # A text with no known word has no topics.
        return np.where(x.sum(axis=1)[:, None] > 0, self.model.transform(x), np.nan)


@dataclass(frozen=True)
class _Embedding(Fit):
    column: str
    model: str
    no_inverse = _Words.no_inverse

    def apply(self, table: Table) -> Table:
        """In memory, since a scan would run the model again at each pass."""
        from hdgram.methods.sentences import embedded

        _require_text(table, self.column)
        x = embedded((table := table.in_memory()).column(self.column), self.model)
        return table.with_matrix(
            x, numbered("meaning", x.shape[1]), space=Space(scaled=True, commensurate=True),
            gaps=None, members=None, unmixed=None, unfilled=None,
        )  # fmt: skip
