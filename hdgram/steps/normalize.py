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
from hdgram.engine.catalog import entry
from hdgram.engine.groupwise import feature_fit, with_datasets
from hdgram.engine.step import Context, Fit, Need, Outcome, Step
from hdgram.errors import HdgramError, unknown
from hdgram.methods.arrays import Array
from hdgram.records import kinds
from hdgram.records.columns import KEYS, Column
from hdgram.records.kinds import Choice, Either
from hdgram.records.record import option

METHODS = {
    "zscore": entry("z-scored", "stats.scaling:ZScore", traits="simple"),
    "unit": entry("scaled to 0–1", "stats.scaling:Unit", traits="simple"),
    "robust": entry("scaled by median and IQR", "stats.scaling:Robust", traits="simple"),
    "center": entry("centred", "stats.scaling:Center", traits="simple"),
    "sum": entry("scaled to sum to 1", "stats.scaling:Sum", traits="simple sparse"),
    "log1p": entry("log(1 + x)", "stats.scaling:Log1p", traits="simple sparse"),
    "sphere": entry("sphered", "stats.scaling:Sphere"),
    "auto": entry("each scaled as it suits", "stats.scaling:Auto"),
    "none": entry("", ""),
}
_SIMPLE = [name for name, known in METHODS.items() if "simple" in known.traits]


class Normalize(Step):
    verb = "normalize"
    method: str | Mapping[str, str] = option(
        Either(Choice(*METHODS), kinds.Dict(Column(key=False), Choice(*_SIMPLE))),
        default="zscore",
        compares=True,
    )
    by: Keys | None = option(KEYS, default=None)
    over: str = option(Choice("columns", "rows"), default="columns", compares=True)

    def check_comparison(self) -> None:
        if self.method == "none" and self.chosen().keys() != {"method"}:
            raise HdgramError("normalize('none') changes no value, and so takes no by= or over=.")

    def check(self) -> None:
        if self.over == "rows" and self.by:
            raise HdgramError("normalize(over='rows') scales each row alone. Drop by=.")
        if self.over == "rows" and self.method not in (*_SIMPLE, "none"):
            raise HdgramError(f"normalize(over='rows') takes one of {', '.join(_SIMPLE)}.")

    def need(self) -> Need:
        return Need.COMPLETE_ROWS if self.method == "sphere" else Need.FEATURES

    def resolved(self, table: Table, context: Context) -> Self:
        if table.members is not None and (
            self.method == "sphere" or isinstance(self.method, Mapping)
        ):
            raise HdgramError(f"{self!r} needs datasets with the same columns. Use 'zscore'.")
        return self.replaced(by=with_datasets(table, self.by) or None)

    def run(self, table: Table, seed: int) -> Outcome:
        from hdgram.methods.stats.scaling import OverRows, PerColumn

        if self.method == "none":
            return Outcome((kept := _AsGiven()).apply(table), kept)
        scaled = table.space.scaled or (self.over == "columns" and self.method != "center")
        space = replace(table.space, scaled=scaled, commensurate=True, embedded=False, corners=())
        make: Callable[[], Any]
        if isinstance(self.method, str):
            known = METHODS[self.method]
            make, label, sparse = known.maker(self, seed), known.label, "sparse" in known.traits
        else:
            make, label, sparse = partial(PerColumn, self._each(table)), "scaled by column", False
        if self.over == "rows":
            make, label = partial(OverRows, make), f"rows {label}"
        fit = feature_fit(
            self.by, self.verb, make, changes={"space": space}, keeps_sparse=sparse, seed=seed
        )
        if self.method == "sphere":
            fit.rename = partial(numbered, "dim")
            fit.changes = {
                "space": Space(
                    embedded=True,
                    scaled=True,
                    commensurate=True,
                    shared=not self.by,
                    warped=space.warped,
                )
            }
        within = f" within {', '.join(self.by)}" if self.by else ""
        result = fit.fit(table)
        if self.method == "auto" and fit.method is not None:
            names = (method.__name__.lower() for method in fit.method.methods)
            fit.changes = {
                "space": replace(space, scaling=dict(zip(table.features.names, names, strict=True)))
            }
        result, notes = result.replaced(**fit.changes), (label + within, fit.note)
        if not (corrected := self._corrected(table)):
            return Outcome(result, fit, notes)
        correction = _Correction(
            fit, corrected, label if self.over == "rows" else METHODS["log1p"].label
        )
        return Outcome(correction.recorded(result), correction, notes)

    def _corrected(self, table: Table) -> tuple[str, ...]:
        """The features whose new values channels show. A column's new units are no correction."""
        if isinstance(self.method, Mapping):
            names = tuple(name for name, method in self.method.items() if method == "log1p")
        else:
            names = table.features.names if self.over == "rows" or self.method == "log1p" else ()
        # After a change of units, there would be no way back to them.
        is_current = bool(table.corrections) and table.corrections[-1][0] is table.features
        return names if is_current or not (table.space.scaled or table.space.embedded) else ()

    def _each(self, table: Table) -> list[Any]:
        assert isinstance(self.method, Mapping)
        for name in self.method.keys() - table.features.places.keys():
            raise unknown("feature in normalize()", name, table.features.names)
        chosen = {name: METHODS[method].load() for name, method in self.method.items()}
        return [chosen.get(name) for name in table.features.names]


class _AsGiven(Fit):
    def apply(self, table: Table) -> Table:
        return table.replaced(space=replace(table.space, commensurate=True))


@dataclass(frozen=True)
class _Correction(Fit):
    fit: Fit
    names: tuple[str, ...]
    label: str

    def apply(self, table: Table) -> Table:
        return self.recorded(self.fit.apply(table))

    def recorded(self, table: Table) -> Table:
        features = table.features
        features = (
            features if self.names == features.names else SelectedFeatures(self.names, (features,))
        )
        return table.replaced(corrections=(*table.corrections, (features, self.label)))

    def invert(self, x: Array, group: Any) -> Array:
        return self.fit.invert(x, group)

    def gather(self) -> None:
        self.fit.gather()
