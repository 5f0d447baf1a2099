"""Projection pursuit (Friedman and Tukey, 1974): the best view under an index, as a still."""

from dataclasses import replace
from typing import Any, Self

from hdgram.errors import Finding, HdgramError
from hdgram.methods.arrays import Array, peak_signs
from hdgram.methods.bases import (
    Projection,
)
from hdgram.methods.tours.search import (
    held_out_accuracy,
    index_name,
    make_index,
    penalty_for,
    search,
)
from hdgram.records.columns import ColumnOrVector
from hdgram.records.kinds import Choice, Either, Function, Number
from hdgram.records.record import option
from hdgram.records.registry import register

INDEX = Either(
    Choice("holes", "cmass", "skewness", "lda", "pda", "dcor", "splines", "stringy"), Function()
)
SUPERVISED = ("lda", "pda")
TARGET = option(ColumnOrVector(key=True), default=None, only={"index": SUPERVISED})
PENALTY = option(Number(0, 0.999), default=None, compares=True, only={"index": ("pda",)})


@register
class Pursuit(Projection):
    name, label, axis = "pursuit", "projection pursuit", "Pursuit"
    index: Any = option(INDEX, default="holes", compares=True)
    target: Any = TARGET
    penalty: float | None = PENALTY

    def __post_init__(self) -> None:
        self.tags = replace(self.tags, supervised=self.index in SUPERVISED)
        self.penalty_ = penalty_for("pda", self.penalty) if self.index == "pda" else None
        self._measures: dict[str, float] = {}

    def measures(self) -> dict[str, float]:
        return self._measures

    def fit(self, x: Array) -> Self:
        if self.dims > x.shape[1] or len(x) < 3:
            raise HdgramError(
                f"Projection pursuit in {self.dims} dimensions needs that many features, "
                "and three rows."
            )
        index = make_index(self.index, x, self.dims, self.classes, self.penalty, self.seed)
        frame = search(index, x.shape[1], self.dims, self.seed)[-1]
        self.components_ = frame.T * (peak_signs(frame.T)[:, None] if index.is_planar else 1)
        if self.classes is not None:
            accuracy = held_out_accuracy(
                self.index, x, self.dims, self.classes, self.penalty, self.seed, self.subjects
            )
            self.verdict_, self._measures = Finding(str(accuracy)), accuracy._asdict()
        self.mean_, self.classes, self.subjects = x.mean(axis=0, dtype=float), None, None
        self.details_ = (f"{index_name(self.index)} index {index.values(frame[None])[0]:z.3f}",)
        return self
