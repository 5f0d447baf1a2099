"""`select`: keep some of the features."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hdgram.data.table import Table
from hdgram.engine.step import Context, Fit, Need, Outcome, Step
from hdgram.errors import HdgramError, Phrase, counted
from hdgram.methods.stats.summaries import Moments
from hdgram.records.kinds import Choice, Whole
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.steps.factors import FEATURES, named_features


@register
class Select(Step):
    verb = "select"
    need = Need.FEATURES
    takes_ragged = False
    condenses = True
    features: Any = option(FEATURES, default=None)
    top: int | None = option(Whole(1), default=None, compares=True)
    rank: str = option(Choice("variance", "dispersion"), default="variance", compares=True)

    def check_comparison(self) -> None:
        if self.top is None and (not self.features or "rank" in self.chosen()):
            raise HdgramError("select() needs the features to keep, or how many, as in top=2000.")

    @property
    def procedure(self) -> str:
        if self.top is None:
            return "only {features} were kept"
        return "the {top} most variable features, by {rank}, were kept"

    def settings(self) -> dict[str, Any]:
        return super().settings() | ({} if self.top else {"rank": None})

    def resolved(self, table: Table, context: Context) -> Self:
        given = self.features and named_features(table, self.features, "select()")
        return self.replaced(features=given)

    def run(self, table: Table, seed: int) -> Outcome:
        names, noun = self.features or table.features.names, "chosen feature"
        if self.top is not None and self.top < len(names):
            moments = (table.narrowed(names) if self.features else table).map_reduce(Moments.of)
            scores = np.square(moments.sd)
            scores = _beyond_trend(moments.centre, scores) if self.rank == "dispersion" else scores
            best = np.sort(np.argsort(-scores, kind="stable")[: self.top])
            names, noun = tuple(names[j] for j in best), "most variable feature"
        fit = _Keeping(names)
        return Outcome(fit.apply(table), fit, (Phrase(f"kept the {counted(len(names), noun)}"),))


@dataclass(frozen=True)
class _Keeping(Fit):
    names: tuple[str, ...]
    no_inverse = "select() has no inverse."

    def apply(self, table: Table) -> Table:
        titles = tuple(map(table.title, self.names)) if table.space.titles else ()
        space = replace(table.space, titles=titles, corners=())
        gaps = 0 if table.gaps == 0 else None
        return table.narrowed(self.names, space=space, gaps=gaps)


def _beyond_trend(means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Each variance less the median of those of the features with the nearest means."""
    from scipy.ndimage import median_filter

    order = np.argsort(means, kind="stable")
    order = order[variances[order] > 0]
    excess = np.full(len(means), -np.inf)
    window = max(7, len(order) // 50) | 1
    excess[order] = variances[order] - median_filter(variances[order], window, mode="reflect")
    return excess
