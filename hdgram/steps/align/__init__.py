"""`align`: map each group into a common space."""

from typing import Any, Self

from hdgram.data.groups import Keys
from hdgram.data.names import DATASET
from hdgram.data.table import Table
from hdgram.engine.catalog import check_method_options, entry, require_use
from hdgram.engine.step import Context, Need, Outcome, Step, Weighing
from hdgram.errors import HdgramError
from hdgram.records.columns import KEYS
from hdgram.records.kinds import Choice, Either, Flag, Many, Number, Scalar, Whole
from hdgram.records.record import option

METHODS = {
    "hyper": entry("hyperalignment", "", "shrink"),
    "srm": entry("shared response model", "", "dims"),
    "procrustes": entry("Procrustes", "", "to scale reflect"),
    "harmony": entry("Harmony", ""),
}


class Align(Step):
    verb = "align"
    follows_groups = True
    by: Keys | None = option(KEYS, default=None)
    on: Keys | None = option(KEYS, default=None)
    method: str = option(Choice(*METHODS), default="hyper", compares=True)
    to: tuple[Any, ...] | None = option(Many(Scalar()), default=None)
    shrink: float | str = option(Either(Number(0), Choice("auto")), default="auto", compares=True)
    dims: int | None = option(Whole(1), default=None, compares=True)
    scale: bool = option(Flag(), default=False, compares=True)
    reflect: bool = option(Flag(), default=True, compares=True)

    def check_comparison(self) -> None:
        # The other methods never shrink, so zero is true of them too.
        check_method_options(self.replaced(shrink=self.shrink or "auto"), METHODS)
        require_use(self, "on", "method", ("hyper", "srm", "procrustes"))

    def need(self) -> Need:
        return Need.COMPLETE_ROWS

    def weighing(self) -> Weighing:
        return Weighing.SCALABLE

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
        known, verdict = METHODS[self.method], Verdict(paired, seed)
        fit = AlignFit.learn(
            paired, verdict, self.method, **{n: getattr(self, n) for n in known.takes}
        )
        agreement = Agreement(fit, verdict)
        return Outcome(
            fit.apply(table) if sampling else fit.apply_to(paired),
            fit,
            (agreement.note, fit.description(), sampling),
            lambda k: agreement.measures,
            details=(known.label + (f" with shrink={fit.aligner.shrink:g}" if fit.tuned else ""),),
        )
