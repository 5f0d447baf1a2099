"""`reduce`: replace the features by a few dimensions."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from hdgram.data.categories import codes, is_label, levels
from hdgram.data.features import Mapped
from hdgram.data.groups import Keys
from hdgram.data.names import DATASET, numbered
from hdgram.data.space import Space
from hdgram.data.table import Table
from hdgram.engine.embedding_quality import EmbeddingQuality
from hdgram.engine.featurewise import (
    fitted_rows,
    observed,
    observed_rows,
    same_rows,
    within_reach,
)
from hdgram.engine.groupwise import feature_fit
from hdgram.engine.method_step import MethodName, MethodStep
from hdgram.engine.step import Context, Learned, Outcome, Step
from hdgram.engine.subjects import subject_codes
from hdgram.engine.validate import ValidateFeatures
from hdgram.errors import Aside, Caveat, HdgramError, Phrase, counted
from hdgram.methods.arrays import Array, dense, gaps_per_column
from hdgram.methods.bases import COUNT_MATCHES, TAKE_GAPS, Reducer
from hdgram.methods.decomposition.correspondence import Correspondence
from hdgram.methods.manifold.quality import MEASURES
from hdgram.methods.neighbors.distance_matrix import as_distances
from hdgram.methods.sklearn_adapter import SklearnReducer
from hdgram.methods.stats.scaling import ZScore
from hdgram.records.columns import KEYS
from hdgram.records.kinds import Either, Estimator, Whole, code, is_sequence
from hdgram.records.record import Option, option
from hdgram.records.registry import register
from hdgram.records.wording import joined, value_words
from hdgram.steps.onehot import EveryCategory, NumbersAsCategories, spare_text

#: What ecologists call two of the methods.
_SYNONYMS = {"pcoa": "'classical_mds'", "nmds": "'mds', ordinal=True"}


@register
class Reduce(MethodStep):
    verb, adapter, usual = "reduce", SklearnReducer, "pca"
    condenses = True
    method: Any = option(Either(MethodName(verb), Estimator()), default=None, compares=True)
    dims: int | None = option(Whole(1), default=None, compares=True)
    by: Keys | None = option(KEYS, default=None)

    #: Set by a view that only judges the result: nearly equal components may be mixed, and the
    #: last ones empty.
    rough: bool = False
    #: The text columns that are to join the features.
    text: tuple[str, ...] = ()

    @classmethod
    def options_for(cls, given: Mapping[str, Any]) -> dict[str, Option]:
        method: Any = given.get("method")
        for name in method if is_sequence(method) else [method]:
            if isinstance(name, str) and (call := _SYNONYMS.get(name.lower())):
                metric = given.get("metric") or "braycurtis"
                raise HdgramError(f"For {name!r}, write reduce({call}, metric={code(metric)}).")
        return super().options_for(given)

    def check(self) -> None:
        super().check()
        if self.by and self.using(self.method).tags.supervised:
            raise HdgramError(f"{self!r} learns from the labels of all rows. Drop by=.")

    def suited(self, table: Table) -> Self:
        step = self.using(self.method)
        if table.space.distances and self.method is None:
            step = step.using("classical_mds").replaced(method=None)
        return step.given_distances(table)

    def maker(self, seed: int = 0, **settings: Any) -> Callable[[], Any]:
        own: dict[str, Any] = {"rough": self.rough} | ({"dims": self.dims} if self.dims else {})
        return super().maker(seed, **own | settings)

    @property
    def procedure(self) -> str:
        size = f" to {counted(self.dims, 'dimension')}" if self.dims else ""
        return f"the features were reduced{size}{' within each {by}' * bool(self.by)} by {{method}}"

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"dims": None}

    @property
    def reducer(self) -> Reducer:
        return self.maker()()

    @property
    def is_supervised(self) -> bool:
        return any(step.using(step.method).tags.supervised for _, step in self.variants())

    @property
    def reads_text(self) -> bool:
        return any(step.using(step.method).tags.categories for _, step in self.variants())

    @property
    def takes_pairs(self) -> bool:
        """Whether it compares each two rows on what is known of both, and so needs no imputing."""
        return self.reducer.metric in TAKE_GAPS

    @property
    def takes_ragged(self) -> bool:
        return DATASET in (self.by or ())

    @property
    def counts_matches(self) -> bool:
        return self.reducer.metric in COUNT_MATCHES

    @property
    def mixes_rows(self) -> bool:
        return not self.tags.linear

    @property
    def embedding(self) -> str:
        return self.method if isinstance(self.method, str) else self.label.lower()

    def check_memory(self, table: Table) -> None:
        if self.by and self.reducer.metric == "precomputed":
            raise HdgramError(
                "reduce(by=…) cannot split a table of distances. Take each group with filter()."
            )
        super().check_memory(table)

    def resolved(self, table: Table, context: Context) -> Self:
        step = self
        if self.method is None:  # only the stress can do without a missing pair
            step = self.using(
                "mds" if self.takes_pairs and table.gaps else next(iter(self.method_classes))
            )
        if step.tags.supervised and vars(step).get("target") is None:
            step = step.replaced(target=context.color)
        # Text beside a block is metadata, and an earlier step may have chosen what to encode.
        is_open = not (table.space.encoded or table.space.embedded)
        if step.reads_text and context.roles.rule == "columns" and is_open:
            step = step.replaced(text=spare_text(table, context))
        return step.replaced(dims=step.reducer.dims)

    def run(self, table: Table, seed: int) -> Outcome:
        encoders: list[Step] = [EveryCategory(columns=self.text)] if self.text else []
        encoders += [] if self.reducer.takes_numbers else [NumbersAsCategories()]
        done, given = [], table
        for step in encoders:
            done.append(step.run(table, seed))
            table = done[-1].table
        if table.features is given.features:
            return self._reduced(given, seed)
        done.append(ValidateFeatures().run(table, seed))
        done.append(self._reduced(done[-1].table, seed))
        return replace(
            done[-1],
            fit=Learned(tuple(own.fit for own in done)),
            notes=tuple(note for own in done for note in own.notes),
            details=tuple(note for own in done for note in own.details),
        )

    def _reduced(self, table: Table, seed: int) -> Outcome:
        _require_unlike_distances(table, self.dims or 2)
        make, reducer, before, sampling = self.maker(seed), self.reducer, table, ""
        if reducer.tags.supervised:
            if (target := vars(self).get("target")) is None:
                raise HdgramError(
                    f"{reducer.label} needs classes here. Name them with target=, or add color()."
                )
            table, sampling = fitted_rows(table, seed)
            before = before if sampling else table
            classes = class_codes(table, target)[seen := observed(table.values())]
            make = self.maker(
                seed, target=None, classes=classes, subjects=subject_codes(table, target, seen)
            )
        make, shortening = within_reach(make, table)
        notes = [shortening, Caveat(self._gaps_note(before)) if before.gaps else ""]
        fit = feature_fit(self.by, self.verb, make, partial(numbered, "dim"), seed=seed)
        table = fit.fit(table)
        if reducer.tags.may_fade and not self.rough:
            self._require_filled(before, table, seed)
        method = fit.method or reducer
        fit.changes = {
            "space": self._space(before, method, len(fit.names)),
            "members": None,
            "gaps": 0,
        }
        table = fit.apply(before) if sampling else table.replaced(**fit.changes)
        compared = _as_compared(before, fit.method)
        judge = EmbeddingQuality(
            compared, table, self.by or (), reducer.metric, seed, reducer.ordinal
        )
        table = table.replaced(earlier=(*table.earlier, judge.distortion()))
        own = method.measures() if fit.method else {}
        own = {n: v for n, v in own.items() if method.is_trusted or n not in MEASURES}
        notes += [
            *self._notes(method, fit.repeated_rows, len(fit.names)),
            method.verdict_,
            fit.note or sampling,
        ]
        extras = {"compared": compared}
        details = _how_faithful(method, own)
        return Outcome(table, fit, tuple(notes), lambda k: judge.measures(k) | own, extras, details)

    def _gaps_note(self, table: Table) -> str:
        if how := self.reducer.gaps_become:
            return f"{counted(_empty_cells(table), 'missing value')} {how}"
        if self.reducer.metric != "precomputed":
            how = "left out of the distances" if self.takes_pairs else f"filled in ({self.label})"
            return f"{counted(_empty_cells(table), 'missing value')} {how}"
        pairs = int(np.isnan(as_distances(dense(table.values()))).sum()) // 2
        how = self.reducer.missing_pairs
        return f"{counted(pairs, 'missing distance')} {how}" if pairs else ""

    def _require_filled(self, before: Table, after: Table, seed: int) -> None:
        """Refuse a map with a dimension of zeros, unless the rows have no more to show."""
        before, after = same_rows(before, after, seed)
        y, seen = observed_rows(after.values())
        spreads = np.ptp(y, axis=0)
        filled = int((spreads > 1e-12 * spreads.max()).sum())
        if filled < len(spreads) <= 3 and before.members is None:
            x = dense(before.values()[np.flatnonzero(seen)[:: len(y) // 200 + 1]])
            if np.linalg.matrix_rank(ZScore().fit_transform(x), rtol=1e-6) > filled:
                lower = f"Use dims={filled}" if filled else "Change its options"
                raise HdgramError(
                    f"{self.label} left {len(spreads) - filled} of its {len(spreads)} "
                    f"dimensions empty, though the rows vary in more. {lower}, add normalize() "
                    "before it, or use another method."
                )

    def _space(self, before: Table, method: Reducer, width: int) -> Space:
        titles, tags = numbered(f"{self.reducer.axis or self.label} ", width), self.tags
        shares = method.explained_variance_ratio_
        if shares is not None and len(shares) == len(titles):
            titles = tuple(
                f"{t} ({s:.1%} of {method.spread})" for t, s in zip(titles, shares, strict=True)
            )
        return Space(
            titles,
            embedded=True,
            commensurate=True,
            supervised=before.space.supervised or tags.supervised,
            ticks=(tags.units or tags.linear) and not self.reducer.ordinal and before.space.ticks,
            shared=not self.by and before.space.shared,
            warped=before.space.warped or not tags.linear,
            encoded=before.space.encoded if tags.categories else {},
        )

    def _notes(self, method: Reducer, repeated: int, dims: int) -> list[str]:
        metric, (details, caveats) = vars(self).get("metric"), method.details()
        settings = list(details)
        if metric not in (None, "precomputed"):
            name = value_words("metric", metric)
            settings, details = [name, *details], [f"{name} distances", *details]
        brackets, is_map = f" ({', '.join(details)})" * bool(details), dims <= 3
        done = "mapped" if is_map else f"reduced to {dims:,} dimensions"
        done += f" by {self.label}"
        if self.by:
            note: str = Caveat(f"each {joined(self.by)} was {done}{brackets} on its own")
        elif is_map:
            names = (self.label, f"{self.reducer.axis or self.label} 1")
            gists = [" ".join([own, *settings]) for own in names]
            # A reader takes a map's distances for Euclidean ones, unless told otherwise.
            is_usual = metric in (None, "euclidean", "precomputed") and not method.ordinal
            note = (
                Phrase(done + brackets, gists=gists)
                if is_usual
                else Caveat(done + brackets, brief=", ".join(details), gists=gists)
            )
        else:
            note = Phrase(done + brackets, brief=done)
        copies = f"{counted(repeated, 'repeated row')} placed with the first copy"
        return [note, *caveats, Aside(copies) if repeated else ""]


def _how_faithful(method: Reducer, measures: Mapping[str, float]) -> tuple[str, ...]:
    if (shares := method.explained_variance_ratio_) is not None:
        return (f"this kept {np.sum(shares):.1%} of the {method.spread}",)
    return (f"the stress was {measures['stress']:.3f}",) if "stress" in measures else ()


def _as_compared(table: Table, method: Reducer | None) -> Table:
    """A method that weighs rows and columns is judged by the distances that it is to keep."""
    if not isinstance(method, Correspondence):
        return table
    own = table.features
    weighted = Mapped(own.names, own, method.weighted, (), own.sparse)
    return table.replaced(features=weighted, gaps=0)


def _empty_cells(table: Table) -> int:
    """As the user counts them: a missing category is one, however many features it spans."""
    extra = {name for names in table.space.encoded.values() for name in names[1:]}
    if extra.isdisjoint(table.features.names):
        return table.gaps or 0
    is_own = [name not in extra for name in table.features.names]
    return int(table.map_reduce(lambda x: gaps_per_column(observed_rows(x)[0]))[is_own].sum())


def class_codes(table: Table, target: Any) -> Array:
    """Each row's class as a number, and −1 where it has none."""
    require_unseen(table, target, "The index")
    values = table.column(target, original=True)
    if not is_label(values):
        raise HdgramError(
            f"The index needs classes, and {values.name!r} is continuous. "
            "Name classes with target=."
        )
    return codes(values, levels(values))


def require_unseen(table: Table, target: Any, who: str) -> None:
    if isinstance(target, str) and target in table.features.places:
        raise HdgramError(
            f"{who} would see its target: {target!r} is a feature. Put it in exclude=."
        )


def _require_unlike_distances(table: Table, dims: int) -> None:
    if text := table.space.unread_text:
        labels = ", ".join(map(repr, table.space.encoded))
        raise HdgramError(
            f"The table has no numbers, and a map of {labels} would say nothing of the texts in "
            f"{text!r}. Add vectorize({text!r}), or onehot({labels}) to map those categories."
        )
    for column, names in table.space.encoded.items():
        if names == table.features.names and len(names) > dims + 1:
            raise HdgramError(
                f"The only features are the categories of {column!r}, which are all equally far "
                "apart, so any map of them would be arbitrary. Use vectorize() on a column of "
                f"text, or draw xy({column!r})."
            )
