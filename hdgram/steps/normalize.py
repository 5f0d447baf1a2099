"""`normalize`: put features, or rows, on a common scale."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from hdgram.data.features import SelectedFeatures
from hdgram.data.groups import Keys
from hdgram.data.names import numbered
from hdgram.data.space import Space
from hdgram.data.table import Table
from hdgram.engine.groupwise import feature_fit, with_datasets
from hdgram.engine.method_step import MethodName, MethodStep
from hdgram.engine.step import Context, Fit, Learned, Outcome
from hdgram.errors import Caveat, HdgramError, unknown, warn
from hdgram.methods.bases import Scaler
from hdgram.methods.method import Weighing
from hdgram.methods.sklearn_adapter import SklearnScaler
from hdgram.methods.stats.scaling import OverRows, PerColumn
from hdgram.records import kinds
from hdgram.records.columns import KEYS, Column
from hdgram.records.kinds import Choice, Either, Estimator
from hdgram.records.record import option
from hdgram.records.registry import register, registered
from hdgram.records.wording import joined

_NAME = MethodName("normalize", "none")


@register
class Normalize(MethodStep):
    verb, adapter, words = "normalize", SklearnScaler, _NAME.words
    weighing = Weighing.NONE
    method: Any = option(
        Either(_NAME, kinds.Dict(Column(key=False), MethodName(verb)), Estimator()),
        default="zscore",
        compares=True,
    )
    by: Keys | None = option(KEYS, default=None)
    over: str = option(Choice("columns", "rows"), default="columns", compares=True)

    def check_comparison(self) -> None:
        if self.method == "none" and self.chosen().keys() != {"method"}:
            raise HdgramError("normalize('none') changes no value, and so takes no by= or over=.")

    def check(self) -> None:
        is_mapping = isinstance(self.method, Mapping)
        if self.over == "rows" and self.by:
            raise HdgramError("normalize(over='rows') scales each row alone. Drop by=.")
        if (self.over == "rows" or is_mapping) and self.method != "none":
            each = self.method.values() if is_mapping and self.over != "rows" else [self.method]
            if not all(self.using(m).replaced(over="columns").tags.columnwise for m in each):
                names = (n for n, kind in registered(self.verb).items() if kind.tags.columnwise)
                how = "over='rows'" if self.over == "rows" else "{column: …}"
                raise HdgramError(f"normalize({how}) takes one of {', '.join(names)}.")
        super().check()

    def resolved(self, table: Table, context: Context) -> Self:
        if table.members is not None and (self.tags.rotates or isinstance(self.method, Mapping)):
            raise HdgramError(f"{self!r} needs datasets with the same columns. Use 'zscore'.")
        if self.method == "log1p" and (last := _last_correction(table)) and last.makes_shares:
            message = (
                "log1p of shares that sum to 1 is hardly a log at all. Use normalize('counts') "
                "for both steps, or give normalize('sum') a total=."
            )
            if self.folder is None:
                raise HdgramError(message)
            warn(message)
        return self.replaced(by=with_datasets(table, self.by) or None)

    def maker(self, seed: int = 0, **settings: Any) -> Callable[[], Any]:
        if isinstance(self.method, Mapping):
            return partial(PerColumn, **settings)
        make = super().maker(seed)
        return partial(OverRows, method=make) if self.over == "rows" else make

    def run(self, table: Table, seed: int) -> Outcome:
        if self.method == "none":
            return Outcome((kept := _AsGiven()).apply(table), kept)
        tags, was = self.tags, table.space
        space = replace(
            was, scaled=was.scaled or tags.rescales, commensurate=True, embedded=False, corners=()
        )
        if tags.rotates:
            space = Space(
                embedded=True, scaled=True, commensurate=True, shared=not self.by, warped=was.warped
            )
        make = self.maker(seed, methods=self._each(table, seed))
        rename = partial(numbered, "dim") if tags.rotates else None
        fit = feature_fit(self.by, self.verb, make, rename, {"space": space}, seed)
        result = fit.fit(table)
        if tags.rotates:
            fit.changes = {"space": replace(space, titles=numbered("Sphered ", len(fit.names)))}
        if fit.method is not None and fit.method.choices_:
            choices = dict(zip(table.features.names, fit.method.choices_, strict=True))
            fit.changes = {"space": replace(space, scaling=choices)}
        note = Caveat(self._done(), gists=() if self.by else [self.label])
        notes = (note, fit.note, *(fit.method.details_ if fit.method else ()))
        result = result.replaced(**fit.changes)
        if not (corrected := self._corrected(table)):
            return Outcome(result, fit, notes)
        correcting = _Correcting((fit,), corrected)
        return Outcome(correcting.recorded(result), correcting, notes)

    @property
    def procedure(self) -> str:
        if self.method == "none":
            return "the features were kept in their own units"
        done = self._done().replace("{", "{{").replace("}", "}}")
        return f"the {done}"

    def settings(self) -> dict[str, Any]:
        own = super().settings() | {"by": None, "over": None}
        return own | {"method": None} if isinstance(self.method, str) else own

    def _done(self) -> str:
        effect = self.maker()().effect
        within = f" within each {joined(self.by)}" if self.by else ""
        return f"{'rows' if self.over == 'rows' else 'features'} were {effect}{within}"

    def _corrected(self, table: Table) -> list[tuple[tuple[str, ...], Scaler]]:
        """The features whose new values channels show, with their scaler. New units are not."""
        # After a change of units, there would be no way back to them.
        if not _last_correction(table) and (table.space.scaled or table.space.embedded):
            return []
        if not isinstance(self.method, Mapping):
            return [(table.features.names, self.maker()())] if self.tags.corrects else []
        return [
            (tuple(c for c, own in self.method.items() if own == name), self.using(name).maker()())
            for name, kind in self.method_classes.items()
            if kind.tags.corrects
        ]

    def _each(self, table: Table, seed: int) -> list[Any]:
        """What makes each column's method, if they have their own."""
        if not isinstance(self.method, Mapping):
            return []
        for name in self.method.keys() - table.features.places.keys():
            raise unknown("feature in normalize()", name, table.features.names)
        makers = {name: self.using(name).maker(seed) for name in self.method_classes}
        return [makers.get(self.method.get(name, "")) for name in table.features.names]


def _last_correction(table: Table) -> Scaler | None:
    """The scaler that made the features, if they are as a correction left them."""
    features, scaler = table.corrections[-1] if table.corrections else (None, None)
    return scaler if features is table.features else None


class _AsGiven(Fit):
    def apply(self, table: Table) -> Table:
        return table.replaced(space=replace(table.space, commensurate=True))


@dataclass(frozen=True)
class _Correcting(Learned):
    """Scales, and lists the `corrected` features in the table's `corrections`."""

    corrected: list[tuple[tuple[str, ...], Scaler]]

    def apply(self, table: Table) -> Table:
        return self.recorded(super().apply(table))

    def recorded(self, table: Table) -> Table:
        every = table.features
        new = (
            (every if names == every.names else SelectedFeatures(names, (every,)), scaler)
            for names, scaler in self.corrected
        )
        return table.replaced(corrections=(*table.corrections, *new))
