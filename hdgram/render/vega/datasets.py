"""Inline data under aliases, as Vega reads dots, brackets and quotes in names."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hdgram.methods.arrays import Array
from hdgram.scene.scales.scale import Encoded

#: Any part of a Vega-Lite specification.
Spec = dict[str, Any]


class Dataset:
    """Columns of one length. A column that is asked for twice is shipped once."""

    def __init__(
        self, name: str, ids: Array | None, legends: dict[Hashable, str], *, as_csv: bool
    ) -> None:
        self.name, self.ids, self._legends = name, ids, legends
        self._counts = Counter[str]()
        self.columns: dict[str, pl.Series] = {}
        self._alike: dict[Hashable, list[str]] = {}
        #: Layers hold this dict, through `reference`, and it fills as columns are added.
        self._types: dict[str, str] = {}
        self._format = {"type": "csv", "parse": self._types} if as_csv else None
        self.reference = {"name": name, "format": self._format} if as_csv else {"name": name}

    def alias(self, values: pl.Series, legend: Hashable = None) -> str:
        """Vega-Lite merges the legends of fields with one name, so each `legend` has its own."""
        stem = self._legends.setdefault(legend, f"k{len(self._legends)}_") if legend else "c"
        glimpse = values[:: len(values) // 8 + 1]
        alike = self._alike.setdefault((stem, values.dtype, *glimpse), [])
        for alias in alike:
            if self.columns[alias].equals(values):
                return alias
        alike.append(alias := f"{stem}{self._counts[stem]}")
        self._counts[stem] += 1
        self.columns[alias] = values.alias(alias)
        self._types[alias] = "number" if values.dtype.is_numeric() else "string"
        return alias

    def values(self) -> str | list[dict[str, Any]]:
        frame = pl.DataFrame([_shortest(column) for column in self.columns.values()])
        return frame.write_csv().removesuffix("\n") if self._format else frame.to_dicts()


@dataclass(frozen=True)
class Fields:
    """Puts one layer's values into a dataset, which may hold more rows than the layer has."""

    dataset: Dataset
    #: For each of the dataset's rows, the layer's row or null. None if they are the same.
    picks: pl.Series | None = None

    def of(self, values: Array | pl.Series, legend: Hashable = None) -> str:
        series = pl.Series(values) if isinstance(values, np.ndarray) else values
        return self.dataset.alias(
            series if self.picks is None else series.gather(self.picks), legend
        )

    def numbers(self, values: Array, digits: int = 7) -> str:
        return self.of(rounded(values, digits))

    def encoded(self, encoded: Encoded) -> str:
        scale, values = encoded
        if scale.labels is None:
            cells = rounded(values, 7)
        else:
            cells = pl.Series(scale.labels, dtype=pl.String).gather(values)
        return self.of(cells, (scale.title, scale.labels))


class Store:
    def __init__(self, *, as_csv: bool) -> None:
        self._as_csv = as_csv
        self._datasets: dict[Hashable, Dataset] = {}
        self._legends: dict[Hashable, str] = {}

    def dataset(self, key: Hashable, ids: Array | None = None) -> Dataset:
        if key not in self._datasets:
            self._datasets[key] = Dataset(
                f"data{len(self._datasets)}", ids, self._legends, as_csv=self._as_csv
            )
        return self._datasets[key]

    def datasets(self) -> dict[str, Any]:
        return {data.name: data.values() for data in self._datasets.values() if data.columns}


def rounded(values: Array, digits: int) -> pl.Series:
    """To `digits` significant digits, and more where values differ little beside their size."""
    series = pl.Series(np.asarray(values, float), nan_to_null=True)
    size, spread = series.abs().max(), (series - series.min()).max() if series.count() else None
    if not isinstance(size, float) or not size:
        return series
    extra = int(np.log10(size / spread) + 0.5) if isinstance(spread, float) and spread else 11
    total = digits + max(extra, 0)
    if total > 15 or (series % 1 == 0).all():
        return series
    if digits < 7:  # positions on a page need a fixed number of decimals, not of digits
        step = 10.0 ** (np.ceil(np.log10(size / 3)) - total)
        series = (series / step).round() * step
    return series.round_sig_figs(min(total + 1, 15) if digits < 7 else total)


def _shortest(column: pl.Series) -> pl.Series:
    is_whole = column.dtype.is_float() and ((column % 1 == 0) & (column.abs() < 2**53)).all()
    return column.cast(pl.Int64) if is_whole else column
