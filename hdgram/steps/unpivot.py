"""`aggregate` and `unpivot`: steps that make new rows."""

import warnings

import numpy as np
import polars as pl

from hdgram.data.features import dense
from hdgram.data.keys import Groups, Keys
from hdgram.data.names import DATASET, distinct_names
from hdgram.data.table import Space, Table, polars_errors
from hdgram.errors import HdgramError
from hdgram.limits import require_memory
from hdgram.methods.arrays import Array, Matrix, is_sparse
from hdgram.records.columns import KEYS
from hdgram.records.kinds import Choice
from hdgram.records.record import option
from hdgram.steps.step import Need, Outcome, Rerun, Step


class Aggregate(Step):
    verb = "aggregate"
    by: Keys = option(KEYS)
    how: str = option(
        Choice("mean", "median", "sum", "min", "max", "sd"), default="mean", compares=True
    )

    def check(self) -> None:
        if not self.by:
            raise HdgramError("aggregate() needs a column to group by.")

    def need(self) -> Need:
        return Need.FEATURES

    def takes_ragged(self) -> bool:
        return DATASET in self.by

    def run(self, table: Table, seed: int) -> Outcome:
        streams = self.how in ("mean", "sum") and not table.is_partitioned
        table = table.kept_if_small() if streams else table.in_memory()
        frame = self._groups(table)
        x = self._totals(table, frame) if self.how in ("mean", "sum") else self._summaries(table)
        result = table.with_new_rows(frame, x, table.features.names, noun="group")
        note = f"{self.how} of {frame[:, -1].sum():,} rows by {', '.join(self.by)}"
        return Outcome(result, Rerun(self), (note,))

    def _groups(self, table: Table) -> pl.DataFrame:
        """A row per group, in order: its keys, the metadata constant in every group, and `n`."""
        keys = [table.expression(name).alias(name) for name in self.by]
        others = [n for n in table.metadata if n not in self.by and table.schema[n] != pl.Object]
        flags, (count,) = (
            table.hidden_names(len(others)),
            distinct_names(["n"], [*self.by, *others, *table.features.names]),
        )
        constant = (
            (pl.col(name).n_unique() == 1).alias(flag)
            for name, flag in zip(others, flags, strict=True)
        )
        with polars_errors(repr(self)):
            frame = (
                table.plan.group_by(keys)
                .agg(pl.col(others).first(), *constant, pl.len().cast(pl.Int64).alias(count))
                .collect()
            )
        kept = [name for name, flag in zip(others, flags, strict=True) if frame[flag].all()]
        order = Groups.of(frame[list(self.by)].get_columns(), len(frame)).codes.argsort()
        return frame[order][[*self.by, *kept, count]]

    def _totals(self, table: Table, groups: pl.DataFrame) -> Matrix:
        """Batch by batch, as a product with the matrix of which rows are in which group."""
        from scipy.sparse import csr_array

        numbered = groups[list(self.by)].with_row_index(table.hidden_names(1)[0])
        inputs = [name for key in self.by for name in table.expression(key).meta.root_names()]
        total, count = 0, 0
        for batch in table.batches([*inputs, *table.features.inputs]):
            keys = batch.select(table.expression(name).alias(name) for name in self.by)
            codes = keys.join(numbered, self.by, "left", nulls_equal=True, maintain_order="left")[
                :, -1
            ]
            member = csr_array(
                (np.ones(len(batch)), (codes, np.arange(len(batch)))), (len(groups), len(batch))
            )
            x = table.features.read(batch)
            if is_sparse(x):
                weights = 1 / groups[:, -1].to_numpy()[:, None] if self.how == "mean" else 1
                return csr_array((member @ x).multiply(weights))
            seen = ~np.isnan(x)
            total, count = total + member @ np.where(seen, x, 0), count + member @ seen
        return total / np.where(count, count if self.how == "mean" else 1, np.nan)

    def _summaries(self, table: Table) -> Array:
        x, rows = dense(table.matrix()), Groups.by(table, self.by).rows()
        summarise = getattr(np, "nanstd" if self.how == "sd" else f"nan{self.how}")
        options = {"ddof": 1} if self.how == "sd" else {}
        sizes, result = np.array(list(map(len, rows))), np.empty((len(rows), x.shape[1]))
        with warnings.catch_warnings(
            action="ignore", category=RuntimeWarning
        ):  # empty cells stay gaps
            for size in np.unique(sizes):
                alike = np.flatnonzero(sizes == size)
                result[alike] = summarise(
                    x[np.array([rows[group] for group in alike])], axis=1, **options
                )
        return result


class Unpivot(Step):
    verb = "unpivot"

    def need(self) -> Need:
        return Need.FEATURES

    def run(self, table: Table, seed: int) -> Outcome:
        names, height = table.features.names, table.height
        size = height * len(names) * 8 * (2 + len(table.metadata))
        require_memory(
            size, f"Unpivoting {height:,} × {len(names):,} values", "Choose fewer features"
        )
        table = table.in_memory()
        rows, columns = np.divmod(np.arange(height * len(names)), len(names))
        own = distinct_names(table.metadata, ("dimension", "value"))
        metadata = [
            table.frame[name].gather(rows).alias(new)
            for name, new in zip(table.metadata, own, strict=True)
        ]
        frame = pl.DataFrame(
            [*metadata, pl.Series("dimension", names, pl.Enum(names)).gather(columns)]
        )
        values = dense(table.matrix()).reshape(-1, 1)
        result = table.with_new_rows(
            frame, values, ["value"], space=Space(), members=None, noun="value"
        )
        return Outcome(result, Rerun(self, reversible=False))
