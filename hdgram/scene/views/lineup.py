"""`lineup`: the chart among charts of null data (Buja and others, 2009).

Whoever picks it out has rejected the null hypothesis at p = 1/n. So the panels differ in their
marks alone: whatever else would tell one from another is left off them all.
"""

import zlib
from dataclasses import replace

import numpy as np
import polars as pl

from hdgram.data.keys import KeyDefaults
from hdgram.data.names import distinct_names
from hdgram.engine.account import run_notes
from hdgram.engine.chain import Audit, Chain, Variant, continued
from hdgram.engine.nulls import Null, Shuffled, WithoutClusters
from hdgram.engine.provenance import made_from_features
from hdgram.engine.runner import Run
from hdgram.engine.step import Step
from hdgram.errors import Finding, HdgramError
from hdgram.methods.arrays import dense
from hdgram.progress import progress
from hdgram.records.columns import Column
from hdgram.records.kinds import Choice, Flag, Whole
from hdgram.records.record import Record, option
from hdgram.records.registry import register
from hdgram.scene.context import Panel
from hdgram.scene.coords.placement import XY, Placement
from hdgram.scene.details import Search, Tooltip
from hdgram.scene.marks.image import Image
from hdgram.scene.model import Figure, Grid, Plot
from hdgram.scene.panels import Computed, Scales
from hdgram.scene.scales.channels import Color
from hdgram.scene.views.animate import Animate
from hdgram.scene.views.facet import Facet, panel_side, wrapped_columns
from hdgram.scene.views.scatter import Scatter
from hdgram.scene.views.view import View, in_view
from hdgram.steps.onehot import EveryCategory
from hdgram.steps.reduce import Reduce

#: Steps that make the table ready. Noise takes its place after these, and goes through the rest.
_PREPARING = (
    "filter", "sample", "with_columns", "onehot", "vectorize", "impute", "normalize", "select",
)  # fmt: skip


@register
class Lineup(View):
    verb = "lineup"
    is_coordinate_system = is_supervised = True
    n: int = option(Whole(2, 100), default=9)
    null: str | None = option(Choice("gaussian", "permute"), default=None, compares=True)
    subject: str | None = option(Column(key=True), default=None, only={"null": ("permute", None)})
    reveal: bool = option(Flag(), default=False)

    def completed(self, run: Run) -> Run:
        """Silent on its steps, since what they found in the data would point to its panel."""
        run = in_view(run) if run.table.features.names and not run.table.members else run
        stages = (replace(own, outcome=replace(own.outcome, notes=())) for own in run.stages)
        return replace(run, stages=tuple(stages))

    def answer(self, run: Run, variant: Variant) -> int:
        """The data's panel, from 1. It moves with the data and the steps, so none can learn it."""
        values = dense(run.input.head(50).values()[:50, :50]) if run.input.features.names else ()
        steps = [own for own in variant.all(Step) if not isinstance(own, Audit)]
        account = f"{np.asarray(values).tolist()} {run.profile.rows()} {steps} {self.null}"
        rng = np.random.default_rng([run.seed, zlib.crc32(account.encode(errors="replace"))])
        return int(rng.integers(self.n)) + 1

    def figure(self, panel: Panel) -> Figure:
        self._require_scatter(panel.variant)
        answer = self.answer(panel.run, panel.variant)
        computed = self._computed(panel)
        computed.insert(answer - 1, computed.pop(0))
        panels = _alike(panel, computed)
        placements = _bare([own.placement() for own in panels])
        plots = [Scatter(*own).figure() for own in zip(panels, placements, strict=True)]
        accounts = [
            [*run_notes(own.run, features=False), *own.notes, *plot.notes]
            for own, plot in zip(panels, plots, strict=True)
        ]
        which = f"panel {answer}" if self.reveal else f"one of these {self.n}"
        panel.note(Finding(f"{which} is the data"))
        for phrase in accounts[0]:
            if all(phrase in account for account in accounts):
                panel.note(phrase)
        titles = [str(number) for number in range(1, self.n + 1)]
        titles[answer - 1] += ": the data" * self.reveal
        cells = (_silenced(plot, title) for plot, title in zip(plots, titles, strict=True))
        panel.applied.add("columns")
        return Grid(tuple(cells), panel.style.columns or wrapped_columns(self.n), spacing=14)

    def _require_scatter(self, variant: Variant) -> None:
        for record in variant.records:
            if isinstance(record, View | Animate | Facet) and not isinstance(record, Lineup):
                raise HdgramError(
                    f"lineup() hides one still scatter among others, and cannot be combined with "
                    f"{record.verb}(). Set them side by side with `|`."
                )

    def _computed(self, panel: Panel) -> list[Computed]:
        """The data's panel, and then the others."""
        hidden = (Lineup, Audit, Tooltip, Search)
        records = [own for own in panel.variant.records if not isinstance(own, hidden)]
        if color := self._shuffled_color(panel):
            return self._drawn(panel, *self._with_shuffle(panel, records, color))
        if panel.variant.all(Image):
            raise HdgramError("image() would show at once which panel of lineup() is the data.")
        place = _place_for_noise(panel, records)
        reductions = (own.step for own in panel.run.stages if isinstance(own.step, Reduce))
        if text := next((own.text for own in reductions), ()):  # the noise must stand for these too
            records.insert(place, EveryCategory(columns=text))
            place += 1
        try:
            return self._drawn(panel, records, place, WithoutClusters())
        except HdgramError:  # as from a method that takes only counts, or from a log axis
            return self._drawn(panel, records, place, WithoutClusters().replaced(keeps_values=True))

    def _shuffled_color(self, panel: Panel) -> Color | None:
        """By default, a colour that was known beforehand is what is in question."""
        color = panel.variant.last(Color) if "color" in panel.channels else None
        how = made_from_features(panel.run, color.column) if color else ""
        if self.null == "permute" or (self.subject and not self.null):
            if color is None:
                raise HdgramError("lineup() has no colour to shuffle. Add color().")
            if how:
                raise HdgramError(
                    f"lineup() cannot shuffle {color.column!r}, which {how}: it would stand out "
                    "even in pure noise. Use null='gaussian'."
                )
        return None if how or self.null == "gaussian" else color

    def _with_shuffle(
        self, panel: Panel, records: list[Record], color: Color
    ) -> tuple[list[Record], int, Null]:
        """It waits for the first step that could learn from the colour, so maps are reused."""
        column = into = color.column
        users = (
            place
            for place, own in enumerate(records)
            if isinstance(own, Step)
            if own.is_supervised or (isinstance(column, str) and column in own.claims().names)
        )
        place = next(users, len(records))
        if isinstance(column, pl.Series):
            (into,) = distinct_names([column.name or "colour"], panel.run.profile.schema)
            records = [own.replaced(column=into) if own is color else own for own in records]
        return records, place, Shuffled().replaced(column=column, into=into, subject=self.subject)

    def _drawn(self, panel: Panel, records: list[Record], place: int, null: Null) -> list[Computed]:
        colors = [own.column for own in records if isinstance(own, Color)]
        context = replace(
            panel.run.context, key_defaults=KeyDefaults(), color=colors[-1] if colors else None
        )
        start, computed = Run.start(panel.run.profile, panel.run.seed, context), []
        for draw in progress(range(self.n), "line-up"):
            chain = (*records[:place], null.replaced(draw=draw), *records[place:])
            variant = replace(panel.variant, records=chain)
            computed.append(Computed.after(continued(start, chain), variant, panel.live))
        return computed


def answer_to(chain: Chain) -> int:
    variant, *others = chain.variants()
    if (lineup := variant.last(Lineup)) is None:
        raise HdgramError("answer() tells which panel of a lineup() is the data. Add lineup().")
    if others:
        raise HdgramError("answer() takes one line-up. For several, use lineup(reveal=True).")
    return lineup.answer(chain.run(variant, chain.claims()), variant)


def _place_for_noise(panel: Panel, records: list[Record]) -> int:
    steps = ((place, own) for place, own in enumerate(records) if isinstance(own, Step))
    places = [place for place, own in steps if own.verb not in _PREPARING]
    if len(places) < 2:
        return places[0] if places else len(records)
    # Rotating rows commutes with PCA, so noise can stand for its few scores, if only they are used.
    first, features = records[places[0]], panel.run.input.features.places
    is_pca = isinstance(first, Reduce) and first.method in (None, "pca") and not first.by
    looks_back = any(
        isinstance(own, XY) or own.reads_features or own.claims().names & features.keys()
        for own in records
        if not isinstance(own, Step)
    )
    return places[1] if is_pca and not looks_back else places[0]


def _alike(panel: Panel, computed: list[Computed]) -> list[Panel]:
    """On shared scales. One that is some panels' own, as that of their clusters, has no legend."""
    scales, panels = Scales(computed, panel.theme), []
    every = [scales.encode(own, legend=True)[0] for own in computed]
    is_shared = all(own[verb].scale == every[0][verb].scale for own in every for verb in own)
    for own in computed:
        channels, notes = scales.encode(own, legend=is_shared and panel.style.legend is not False)
        panels.append(
            panel.replaced(
                run=own.run, variant=own.variant, channels=channels, notes=notes, coloring=None,
                side=min(panel.side, 0.8 * panel_side(len(computed))), crowded=True, brushed=False,
            )
        )  # fmt: skip
    return panels


def _silenced(plot: Figure, title: str) -> Plot:
    """Without its notes, or the figures that its marks give on hovering."""
    assert isinstance(plot, Plot)
    layers = (
        own.replaced(rows=own.rows.replaced(hover={})) if own.rows.hover else own
        for own in plot.layers
    )
    return plot.replaced(title=title, notes=(), layers=tuple(layers))


def _bare(placements: list[Placement]) -> list[Placement]:
    """With no ticks but those of categories, and no titles but those of named columns."""
    first = placements[0]
    titles = [
        ""
        if first.equal or any(own.axes[j].title != axis.title for own in placements)
        else axis.title
        for j, axis in enumerate(first.axes)
    ]
    return [
        replace(
            own,
            axes=tuple(
                axis.replaced(title=title, ticks=axis.kind == "category")
                for axis, title in zip(own.axes, titles, strict=True)
            ),
            equal=first.equal,
        )
        for own in placements
    ]
