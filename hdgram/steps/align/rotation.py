"""What `align` does with paired rows: fit the maps, and judge the agreement."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hdgram.data.groups import Keys, Label
from hdgram.data.names import numbered
from hdgram.data.parts import by_group
from hdgram.data.space import Space
from hdgram.data.table import Table
from hdgram.engine.groupwise import group_label
from hdgram.engine.step import Fit
from hdgram.errors import Caveat, Finding, HdgramError, listing
from hdgram.methods.align.fit import Aligner, Alignment, Map
from hdgram.methods.align.series import Series, attendance, isc
from hdgram.methods.align.validate import are_copies, choose_shrink, held_out_isc, null_isc
from hdgram.methods.arrays import Array
from hdgram.methods.workers import Workers
from hdgram.steps.align.pairing import Paired, plain
from hdgram.steps.align.space import aligned_space
from hdgram.steps.align.verdict import Verdict

#: Square maps cost the cube of this.
MAX_FEATURES = 3_000
_SRM_DIMS = 100


@dataclass(frozen=True)
class AlignFit(Fit):
    """A known group keeps its map. A new one is mapped onto the template, paired by `on`."""

    by: Keys
    on: Keys
    aligner: Aligner
    alignment: Alignment
    labels: list[Label]
    ticks: list[Label]
    #: How many rows a group must have to be paired by their order.
    length: int
    names: tuple[str, ...]
    space: Space
    tuned: bool
    #: Whether the groups were rotated for being copies, though the test could not tell.
    copies: bool

    @classmethod
    def learn(
        cls, paired: Paired, verdict: Verdict, method: str, shrink: float | str = 0,
        dims: int | None = None, to: Label | None = None, **options: bool,
    ) -> AlignFit:  # fmt: skip
        onto = None if method != "procrustes" else 0 if to is None else paired.group(to)
        paired.require_pairs(onto)
        dims = _common_dims(paired, method, onto, dims)
        like_input = paired.shares_columns and method != "srm"
        if shrink not in (0, "auto") and not like_input:
            raise HdgramError("align(shrink=…) needs columns that the groups share. Drop shrink=.")
        if not options.get("reflect", True) and paired.table.members is not None:
            raise HdgramError("align(reflect=False) needs groups of one width. Drop reflect=.")
        # Up to three shared dimensions are drawn as they are, and then principal axes read best.
        mixed = method == "srm" and dims > 3
        aligner = Aligner(dims, onto, like_input=like_input, mixed=mixed, **options)
        tuned = copies = False
        with Workers(most=1 + dims // 16) as workers:
            if shrink == "auto" and not verdict.is_shared:
                copies = are_copies(aligner, paired.series, workers)
                aligner = replace(aligner, shrink=0.0 if copies else np.inf)
            elif tuned := shrink == "auto" and like_input:
                aligner = choose_shrink(aligner, paired.series, workers)
            elif not isinstance(shrink, str):
                aligner = replace(aligner, shrink=shrink)
            alignment = aligner.fit(paired.series, workers)
        timeline = paired.timeline
        return cls(
            paired.by, paired.on, aligner, alignment, timeline.groups.labels, timeline.ticks.labels,
            paired.length, *_naming(paired, aligner), tuned, copies,
        )  # fmt: skip

    def apply(self, table: Table) -> Table:
        return by_group(table, self.by, "align").map(self._moved).joined()

    def _moved(self, table: Table) -> Table:
        return self.apply_to(Paired.of(table, self.by, self.on))

    def apply_to(self, paired: Paired) -> Table:
        result = np.full((paired.table.height, self.aligner.dims), np.nan)
        maps = dict(zip(self.labels, self.alignment.maps, strict=True))
        for group, label in enumerate(paired.timeline.groups.labels):
            map_ = maps.get(label) or self._new_map(paired, group)
            result[paired.rows[group]] = map_.transform(paired.series[group].x)
        return paired.table.with_matrix(result, self.names, space=self.space, members=None)

    def invert(self, x: Array, group: Any) -> Array:
        label = group_label("align", self.by, self.labels, group)
        return self.alignment.maps[self.labels.index(label)].inverse_transform(x)

    @property
    def rotated(self) -> bool:
        return self.aligner.shrink < np.inf

    def description(self) -> str:
        who, onto = f"each {' and '.join(self.by)}", self.aligner.onto
        if not self.rotated:
            return Caveat(f"{who} was centred")
        turned = "partly rotated" if self.aligner.shrink else "rotated"
        goal = "the rest" if onto is None else plain(self.labels[onto])
        done = f"{who} was shifted and {turned} to match {goal}"
        if self.aligner.scale:
            warning = "resized for the closest fit, which shrinks a poor match"
            return Caveat(f"{done}, and {warning}", brief=f"{who} was {turned} and resized")
        return Caveat(done, brief=f"{who} was {turned}")

    def _new_map(self, paired: Paired, group: int) -> Map:
        template, series = self.alignment.template, paired.series[group]
        known = {label: tick for tick, label in enumerate(self.ticks[: len(template)])}
        ticks = np.array([known.get(label, -1) for label in paired.timeline.ticks.labels])[
            series.ticks
        ]
        usable = (ticks >= 0) & ~np.isnan(template[ticks, 0])
        if usable.sum() < 2 or not (self.on or paired.length == self.length):
            raise HdgramError(
                f"align() cannot place the new group {paired.timeline.groups.name(group)}: "
                "its rows "
                f"do not pair with the {self.length:,} fitted ones on "
                f"{listing(self.on) or 'row order'}."
            )
        return self.aligner.map_onto(
            Series(series.x[usable], ticks[usable]), template, self.alignment.pull
        )


def _common_dims(paired: Paired, method: str, onto: int | None, dims: int | None) -> int:
    widths = [series.x.shape[1] for series in paired.series]
    if method == "srm":
        most = min(*widths, int((attendance(paired.series) > 1).sum()) - 1)
        if dims and dims > most:
            raise HdgramError(
                f"align(dims={dims}) is more than these groups hold. Use at most {most}."
            )
        return dims or min(most, _SRM_DIMS)
    dims = max(widths) if onto is None else widths[onto]
    if dims > MAX_FEATURES:
        raise HdgramError(
            f"align(method={method!r}) takes up to {MAX_FEATURES:,} features, not {dims:,}. "
            "Use method='srm', or reduce('pca', dims=100) first."
        )
    return dims


def _naming(paired: Paired, aligner: Aligner) -> tuple[tuple[str, ...], Space]:
    table, names = paired.table, numbered("dim", aligner.dims)
    if aligner.onto is not None and table.members is not None:
        names = table.members[paired.timeline.groups.keys["dataset"][aligner.onto]]
    elif aligner.like_input:
        names = table.features.names
    return names, aligned_space(table.space, names)


@dataclass(frozen=True)
class Agreement:
    """Worked out only when `quality()` asks, since each measure needs further fits."""

    fit: AlignFit
    verdict: Verdict

    @cached_property
    def isc(self) -> float:
        return isc(self.fit.alignment.apply(self.verdict.paired.series))

    def note(self) -> str:
        words = self.verdict.words(rotated=self.fit.rotated, copies=self.fit.copies)
        if self.verdict.is_shared and self.verdict.paired.table.space.warped:
            if self.isc < 0.7:
                words += ", but this map shows little of it: align before reducing"
            elif self.verdict.is_torn:
                words += ", but its leaps are this map's own: align before reducing"
        return Finding(words)

    @cached_property
    def measures(self) -> dict[str, float]:
        paired, aligner, held_out = self.verdict.paired, self.fit.aligner, np.nan
        with Workers(most=1 + aligner.dims // 16) as workers:
            null = null_isc(aligner, paired.series, paired.clock, workers, self.verdict.seed)
            if not paired.table.space.warped:
                held_out = held_out_isc(aligner, paired.series, workers, tune=self.fit.tuned)
        return {
            "isc_before": isc(paired.series) if paired.table.members is None else np.nan,
            "isc": self.isc,
            "isc_null": null,
            "isc_held_out": held_out,
            "p_value": self.verdict.p_value,
        }
