"""Fit a streaming method to each of many groups, with one pass serving all of them at once."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from hdgram.methods.arrays import Array
from hdgram.methods.batches import Batches

K = TypeVar("K", bound=Hashable)
M = TypeVar("M")
S = TypeVar("S")
Summariser = Callable[[Array], Any]


class _Unanswered(Exception):
    """A fit has come to a pass that is not yet made. The argument is its summariser."""


@dataclass
class _Replay:
    answers: list[Any]

    def map_reduce(self, summarise: Callable[[Array], S]) -> S:
        if not self.answers:
            raise _Unanswered(summarise)
        return self.answers.pop(0)


def fit_in_lockstep(
    keys: Iterable[K],
    fit: Callable[[K, Batches], M],
    totals: Callable[[Mapping[K, Summariser]], Mapping[K, Any]],
) -> dict[K, M]:
    """Each fit is begun again with the summaries so far, until it asks for no more."""
    answers: dict[K, list[Any]] = {key: [] for key in keys}
    fitted: dict[K, M] = {}
    while True:
        asked = {}
        for key in (key for key in answers if key not in fitted):
            try:
                fitted[key] = fit(key, _Replay(list(answers[key])))
            except _Unanswered as waiting:
                asked[key] = waiting.args[0]
        if not asked:
            return {key: fitted[key] for key in answers}
        for key, answer in totals(asked).items():
            answers[key].append(answer)
