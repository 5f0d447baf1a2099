"""`dimensions`: the table turned over, with one row per feature."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any, Self

import numpy as np
import polars as pl

from hdgram.data.backends.local import Memory
from hdgram.data.features import Deferred, InMemoryFeatures, SelectedFeatures
from hdgram.data.names import ROW, distinct_names
from hdgram.data.parts import by_columns
from hdgram.data.table import Table
from hdgram.engine.correlations import member_correlations, strongest_correlations
from hdgram.engine.step import Context, Need, Outcome, Rerun, Step
from hdgram.methods.arrays import Array, gaps_per_column
from hdgram.records.registry import register

STRONGEST = "max_correlation"
STATISTICS = (
    "mean", "sd", "skew", "kurtosis", "min", "q1", "median", "q3", "max", "iqr", "unique",
    "outliers", "normality", "missing", STRONGEST,
)  # fmt: skip
_KINDS = pl.Enum(["binary", "discrete", "continuous"])


@register
class Dimensions(Step):
    verb = "dimensions"
    reads_feature_info = True
    need = Need.FEATURES
    takes_ragged = False
    #: From the chain: the table about the features, and the statistics that serve as labels.
    info: Any = None
    claimed: tuple[str, ...] = ()

    def resolved(self, table: Table, context: Context) -> Self:
        return self.replaced(
            info=context.feature_info,
            claimed=tuple(n for n in STATISTICS if n in context.claimed.names),
        )

    def run(self, table: Table, seed: int) -> Outcome:
        table = table.for_many_passes()
        turned = self.turned(table)
        extras = {"members": cache(partial(self.members, table))} if table.space.factors else {}
        return Outcome(
            turned,
            Rerun(self),
            (f"each feature is described by its statistics over {table.height:,} rows",),
            extras=extras,
        )

    def turned(self, table: Table) -> Table:
        from hdgram.methods.stats.distributions import describe
        from hdgram.methods.stats.scaling import FEW_VALUES

        names, parts = table.features.names, by_columns(table, self.verb).map(describe).fetched()
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        statistics = pl.DataFrame({**columns, "missing": _first_gaps(table)}, nan_to_null=True)
        kind = pl.Series("kind", np.searchsorted([2, FEW_VALUES], statistics["unique"]))
        about = [
            pl.Series("dimension", names, pl.String),
            _KINDS.categories.cast(_KINDS).gather(kind).alias("kind"),
        ]
        about += _chosen_scaling(table, names) + _factor_columns(table, names)
        about += _joined(self.info, table, names, {*STATISTICS, *(column.name for column in about)})
        # Of all the statistics, only this one costs the square of the features.
        strongest = Deferred((STRONGEST,), lambda: strongest_correlations(table)[:, None], ROW)
        every = SelectedFeatures(
            STATISTICS, (InMemoryFeatures(tuple(statistics.columns), statistics, ROW), strongest)
        )
        frame = (
            pl.DataFrame(about)
            .with_row_index(ROW)
            .with_columns(every.expression(n).alias(n) for n in self.claimed)
        )
        features = SelectedFeatures(
            tuple(name for name in STATISTICS if name not in self.claimed), every.parts
        )
        return Table(
            Memory(frame), tuple(frame.columns[1:]), features, noun="feature", of_features=True
        )

    def members(self, table: Table) -> Table:
        """A row for each member of each factor, with its `factor` and their `correlation`."""
        factors = [name for name in table.features.names if name in table.space.factors]
        pairs = [(factor, member) for factor in factors for member in table.space.factors[factor]]
        turned = self.turned(table.viewing([member for _, member in pairs]))
        strengths = np.concatenate([member_correlations(table, factor) for factor in factors])
        return turned.with_metadata(
            pl.Series("factor", [factor for factor, _ in pairs]),
            pl.Series("correlation", strengths),
        )


def _first_gaps(table: Table) -> Array:
    """Each feature's gaps when it first appeared, which is before any imputation."""
    names, counts = table.features.names, dict[str, int]()
    for features in (*table.earlier, table.features):
        if wanted := (features.places.keys() & set(names)) - counts.keys():
            own = table if features is table.features else table.replaced(features=features)
            gaps = own.map_reduce(gaps_per_column)
            counts |= {name: gaps[features.places[name]] for name in wanted}
    return np.array([counts[name] for name in names])


def _chosen_scaling(table: Table, names: Sequence[str]) -> list[pl.Series]:
    scaling = table.space.scaling
    return (
        [pl.Series("scaling", [scaling.get(name) for name in names], pl.String)] if scaling else []
    )


def _factor_columns(table: Table, names: Sequence[str]) -> list[pl.Series]:
    factors = table.space.factors
    if not factors:
        return []
    sizes = (
        np.nan_to_num(np.abs(member_correlations(table, n))).mean() if n in factors else None
        for n in names
    )
    members = [list(factors[name]) if name in factors else None for name in names]
    return [
        pl.Series("members", members, pl.List(pl.String)),
        pl.Series("cohesion", list(sizes), pl.Float64),
    ]


def _joined(
    info: pl.DataFrame | None, table: Table, names: Sequence[str], taken: set[str]
) -> list[pl.Series]:
    """Each feature's row of `info`. A factor gets the values on which all its members agree."""
    if info is None:
        return []
    for factor, members in table.space.factors.items():
        own = info.filter(pl.col("dimension").is_in(members)).drop("dimension")
        if own.width and factor not in info["dimension"]:
            agreed = own.select(pl.when(pl.all().n_unique() == 1).then(pl.all().first()))
            info = pl.concat([info, agreed.with_columns(dimension=pl.lit(factor))], how="diagonal")
    rows = (
        pl.DataFrame({"dimension": names})
        .join(info, "dimension", "left", maintain_order="left")
        .drop("dimension")
    )
    return [
        column.alias(name)
        for column, name in zip(rows, distinct_names(rows.columns, taken), strict=True)
    ]
