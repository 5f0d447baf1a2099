"""The design of a study, as far as a table's keys show it: what a fair shuffle must keep."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from hdgram.data.dtypes import is_categorical
from hdgram.data.groups import Groups
from hdgram.data.key_names import spelling
from hdgram.data.table import Table
from hdgram.engine.subjects import MAX_DISTINCT, units_of_study
from hdgram.errors import Caveat
from hdgram.methods.arrays import Array
from hdgram.methods.stats.permutation import Exchange

#: Keys that number what a subject does, and so make poorer strata than the subject.
_OCCASIONS = ("session", "trial")


@dataclass(frozen=True)
class Design:
    exchange: Exchange
    #: The keys whose rows are shuffled whole, and within which they are shuffled, if there are any.
    unit: str = ""
    stratum: str = ""
    #: A key with one value for each of the column's, so that no shuffle can tell the two apart.
    confounded: str = ""

    @classmethod
    def of(cls, table: Table, values: pl.Series, rows: Array, subject: str | None = None) -> Design:
        """For shuffling a column's `values` among these `rows`, which all have one.

        The unit is the coarsest key within which they never vary. The stratum is one within which
        they do, if that splits no unit. `subject` names the one key to go by.
        """
        own, free = _codes(values.gather(rows)), Exchange.free(len(rows))
        names = [subject] if subject else _keys(table, values.name)
        keys = {name: _codes(table.column(name, original=True).gather(rows)) for name in names}
        counts = {name: int(key.max()) + 1 for name, key in keys.items()}
        recurring = [name for name in keys if subject or counts[name] < MAX_DISTINCT * len(rows)]
        recurring.sort(key=counts.__getitem__)
        steady = [name for name in recurring if _is_within(keys[name], own)]
        is_classes = not (subject or values.dtype.is_float())
        alike = [name for name in steady if is_classes and counts[name] == own.max() + 1]
        unit = next((name for name in steady if name not in alike), "")
        units = keys[unit] if unit else free.units
        varied = [n for n in recurring if n not in steady and counts[n] > 1]
        varied = [name for name in varied if _is_within(units, keys[name])]
        stratum = min(varied, key=lambda n: spelling(n).startswith(_OCCASIONS), default="")
        exchange = Exchange(units, keys[stratum] if stratum else free.strata)
        return cls(exchange, unit, stratum, alike[0] if alike and not unit else "")

    @property
    def note(self) -> str:
        whole = f"each {self.unit} was shuffled whole" if self.unit else "rows were shuffled"
        within = f"{whole} within each {self.stratum}"
        return Caveat(within if self.stratum else whole if self.unit else "")


def likely_subject(table: Table, values: pl.Series, rows: Array) -> str:
    """A text column that nests in the values as a subject would, whatever its name."""
    own = _codes(values.gather(rows))
    for name in table.metadata:
        if is_categorical(table.schema[name]) and name not in table.modelled:
            key = _codes(table.column(name).gather(rows))
            if 2 * (own.max() + 1) <= key.max() + 1 <= len(rows) / 2 and _is_within(key, own):
                return name
    return ""


def _keys(table: Table, tested: str) -> list[str]:
    names = units_of_study(table.metadata)
    return [name for name in names if name != tested and not table.schema[name].is_nested()]


def _codes(column: pl.Series) -> Array:
    """Numbered from zero. A row with no key belongs with no other."""
    codes = Groups.of([column], len(column)).codes.astype(int)
    if column.has_nulls():
        codes[column.is_null().to_numpy()] += np.arange(column.null_count())
    return codes


def _is_within(fine: Array, coarse: Array) -> bool:
    seen = np.empty(fine.max() + 1, int)
    seen[fine] = coarse
    return bool((seen[fine] == coarse).all())
