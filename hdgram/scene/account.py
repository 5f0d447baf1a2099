"""What was done for one panel, which `explain()` and `methods()` put into words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from hdgram.engine.account import run_notes
from hdgram.engine.chain import Chain, Variant
from hdgram.engine.runner import Run
from hdgram.errors import Aside
from hdgram.records.claims import Claims
from hdgram.records.record import Record
from hdgram.scene.build import build
from hdgram.scene.panels import completed, with_implied_tour
from hdgram.scene.style import Style
from hdgram.scene.views.animate import Animate


@dataclass(frozen=True)
class Account:
    chain: Chain
    variant: Variant
    #: The steps as written, and then with those that drawing adds.
    written: Run
    drawn: Run

    @classmethod
    def of_each(cls, chain: Chain, claimed: Claims) -> Iterator[Account]:
        for variant in chain.variants():
            run = chain.run(variant, claimed)
            variant = with_implied_tour(variant, run)
            drawn = completed(run, variant) if run.with_features().table.features.names else run
            yield cls(chain, variant, run, drawn)

    def drawing_notes(self) -> list[str]:
        """All that the marks and views say, whether or not a caption has room. This draws them."""
        records = tuple(
            record.replaced(caption=None, tags=None) if isinstance(record, Style) else record
            for record in self.variant.records
            if not self._morphs(record)
        )
        alone = replace(self.chain, records=records, labels=self.written.context.claimed)
        figure, said = build(alone).figure, {*run_notes(self.written), *run_notes(self.drawn)}
        notes = (note for part in (figure, *figure.plots()) for note in part.notes)
        return [n for n in dict.fromkeys(notes) if n and n not in said and type(n) is not Aside]

    def _morphs(self, record: Record) -> bool:
        """Whether it goes from this variant to the others, and so cannot draw it alone."""
        return isinstance(record, Animate) and bool(set(record.on or ()) & {*self.variant.choices})
