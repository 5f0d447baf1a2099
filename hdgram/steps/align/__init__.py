"""`align`: map each group into a common space."""

from collections.abc import Iterator
from typing import Any, Self

from hdgram.data.groups import Keys
from hdgram.data.names import DATASET
from hdgram.data.table import Table
from hdgram.engine.step import Context, Need, Outcome, Step
from hdgram.errors import HdgramError, counted
from hdgram.methods.method import Weighing
from hdgram.records.columns import KEYS
from hdgram.records.kinds import Choice, Either, Flag, Many, Number, Scalar, Whole
from hdgram.records.record import option
from hdgram.records.registry import register

LABELS = {
    "hyper": "hyperalignment",
    "srm": "shared response model",
    "procrustes": "Procrustes",
    "harmony": "Harmony",
}
_ONTO = ("procrustes",)


@register
class Align(Step):
    verb = "align"
    condenses = True
    adjusts = True
    embedding = "align"
    need = Need.COMPLETE_ROWS
    weighing = Weighing.SCALABLE
    follows_groups = True
    by: Keys | None = option(KEYS, default=None)
    on: Keys | None = option(KEYS, default=None, only={"method": ("hyper", "srm", *_ONTO)})
    method: str = option(Choice(*LABELS), default="hyper", compares=True)
    to: tuple[Any, ...] | None = option(Many(Scalar()), default=None, only={"method": _ONTO})
    shrink: float | str = option(Either(Number(0), Choice("auto")), default="auto", compares=True)
    dims: int | None = option(Whole(1), default=None, compares=True, only={"method": ("srm",)})
    scale: bool = option(Flag(), default=False, compares=True, only={"method": _ONTO})
    reflect: bool = option(Flag(), default=True, compares=True, only={"method": _ONTO})

    def method_title(self, method: str) -> str:
        return LABELS[method]

    @property
    def procedure(self) -> str:
        if self.method == "harmony":
            return "differences by {by} were removed with {method}"
        return "each {by} was aligned with the others by {method}"

    def settings(self) -> dict[str, Any]:
        shrink = self.shrink if self.method == "hyper" else None
        return super().settings() | {"method": LABELS[self.method], "shrink": shrink}

    def check_comparison(self) -> None:
        # The other methods never shrink, so zero is true of them too.
        if self.shrink != 0:
            self.require_use("shrink", "method", ("hyper",))

    @property
    def mixes_rows(self) -> bool:
        return self.method == "harmony"

    def resolved(self, table: Table, context: Context) -> Self:
        by, on = context.key_defaults.settle(
            table, self.by, () if self.method == "harmony" else self.on, self.verb
        )
        if not by:
            raise HdgramError("align() needs groups. Name their column, as in align(by='subject').")
        if table.members is not None and DATASET not in by:
            raise HdgramError("These datasets differ in their columns. Use align(by='dataset').")
        return self.replaced(by=by, on=on)

    def run(self, table: Table, seed: int) -> Outcome:
        from hdgram.steps.align.pairing import fitted_pairs
        from hdgram.steps.align.rotation import Agreement, AlignFit
        from hdgram.steps.align.verdict import Verdict

        if self.method == "harmony":
            from hdgram.steps.align.harmony import harmonized

            return harmonized(table, self.by or (), seed)
        onto = self.to if self.method == "procrustes" else None
        paired, sampling = fitted_pairs(table, self.by or (), self.on or (), onto, seed)
        fit = AlignFit.learn(paired, verdict := Verdict(paired, seed), self.method, **self._own)
        agreement = Agreement(fit, verdict)
        return Outcome(
            fit.apply(table) if sampling else fit.apply_to(paired),
            fit,
            (agreement.note, fit.description(), sampling),
            lambda k: agreement.measures,
            details=tuple(self._choices(fit)),
        )

    def _choices(self, fit: Any) -> Iterator[str]:
        if fit.tuned:
            yield f"the shrinkage chosen on held-out rows was {fit.aligner.shrink:g}"
        if self.method == "srm":
            yield f"the shared response had {counted(fit.aligner.dims, 'dimension')}"

    @property
    def _own(self) -> dict[str, Any]:
        """The options of this panel's method."""
        names = {"hyper": ["shrink"], "srm": ["dims"], "procrustes": ["to", "scale", "reflect"]}
        return {name: vars(self)[name] for name in names[self.method]}
