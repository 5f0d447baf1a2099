"""`align`: map each group into a common space."""

from typing import Any, Self

from hdgram.data.keys import Keys
from hdgram.data.names import DATASET
from hdgram.data.table import Table
from hdgram.errors import HdgramError
from hdgram.records.columns import KEYS
from hdgram.records.kinds import Choice, Either, Flag, Many, Number, Scalar, Whole
from hdgram.records.record import option
from hdgram.steps.catalog import check_method_options, entry
from hdgram.steps.step import Context, Need, Outcome, Step

METHODS = {
    "hyper": entry("hyperaligned", "", "shrink"),
    "srm": entry("SRM-aligned", "", "dims"),
    "procrustes": entry("Procrustes-aligned", "", "to scale reflect"),
}


class Align(Step):
    verb = "align"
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

    def need(self) -> Need:
        return Need.COMPLETE_ROWS

    def resolved(self, table: Table, context: Context) -> Self:
        by, on = context.habits.settle(table, self.by, self.on, self.verb)
        if not by:
            raise HdgramError("align() needs groups. Name their column, as in align(by='subject').")
        if table.members is not None and DATASET not in by:
            raise HdgramError("These datasets differ in their columns. Use align(by='dataset').")
        return self.replaced(by=by, on=on)

    def run(self, table: Table, seed: int) -> Outcome:
        from hdgram.steps.alignment import Agreement, AlignFit
        from hdgram.steps.pairing import fitted_pairs

        onto = self.to if self.method == "procrustes" else None
        paired, sampling = fitted_pairs(table, self.by or (), self.on or (), onto, seed)
        fit = AlignFit.learn(
            paired, self.method, **{n: getattr(self, n) for n in METHODS[self.method].takes}
        )
        agreement = Agreement(paired, fit, seed)
        notes = (fit.description(METHODS[self.method].label), sampling, agreement.note)
        return Outcome(
            fit.apply(table) if sampling else fit.apply_to(paired), fit, notes, agreement.measures
        )
