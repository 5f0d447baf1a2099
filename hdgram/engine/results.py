"""A chain's result as a frame, an array or a file."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.failures import polars_errors
from hdgram.data.names import distinct_names
from hdgram.data.stacking import pooled_categories
from hdgram.engine.chain import Chain, Measuring, Variant
from hdgram.engine.load import Load
from hdgram.engine.runner import Run
from hdgram.engine.step import Need
from hdgram.errors import HdgramError, listing
from hdgram.methods.arrays import Array, dense


def runs(chain: Chain, *, whole: bool = False) -> Iterator[tuple[Variant, Run]]:
    """Each compared table, with its features checked. With `whole`, in memory."""
    claimed = chain.claims()
    for variant in chain.variants(steps_only=True):
        run = chain.run(variant, claimed)
        run = run.then(Load(), implied=True) if whole and not run.table.rows.in_memory else run
        is_empty = run.table.rows.known_height == 0
        run = run if is_empty else run.with_features()
        yield (
            variant,
            run.ensure(Need.FEATURES) if run.table.features.names and not is_empty else run,
        )


def first_run(chain: Chain) -> Run:
    return next(runs(chain))[1]


def single_run(chain: Chain, who: str) -> Run:
    if len(variants := chain.variants(steps_only=True)) > 1:
        raise HdgramError(
            f"{who} takes one panel, and {listing(variants[0].choices)} is a list. "
            "Give it one value."
        )
    return first_run(chain)


def collected(chain: Chain) -> pl.DataFrame:
    return _stacked([(variant, run.table.collect()) for variant, run in runs(chain, whole=True)])


def sink(chain: Chain, path: Path) -> None:
    tables = [(v, r.table.as_scan()) for v, r in runs(chain)]
    with polars_errors():
        _stacked(tables).sink_parquet(path)


def as_array(chain: Chain) -> Array:
    arrays = [dense(run.ensure(Need.FEATURES).table.values()) for _, run in runs(chain)]
    if len({x.shape[1] for x in arrays}) > 1:
        raise HdgramError("The compared panels have different numbers of features. Use collect().")
    return np.concatenate(arrays)


def quality(chain: Chain, k: int) -> pl.DataFrame:
    frames = []
    for variant, run in runs(chain):
        latest = {
            stage.step.verb: stage.outcome.measure for stage in run.stages if stage.outcome.measure
        }
        found = {verb: measure(k) for verb, measure in latest.items()}
        for record in variant.all(Measuring):
            found[record.verb] = {**found.get(record.verb, {}), **record.measures(run, variant)}
        if not (measures := _merged(found)):
            raise HdgramError(
                "quality() has no step to judge. Add reduce(), align(), cluster(), predict() or "
                "test()."
            )
        frames.append((variant, pl.DataFrame(measures).fill_nan(None)))
    return _stacked(frames)


def _merged(measures: Mapping[str, Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Where two verbs use one name, the earlier one's is prefixed, as in `align_p_value`."""
    last = {name: verb for verb, own in measures.items() for name in own}
    return {
        name if last[name] == verb else f"{verb}_{name}": [value]
        for verb, own in measures.items()
        for name, value in own.items()
    }


def _stacked(tables: list[tuple[Variant, Any]]) -> Any:
    """Frames, eager or lazy, one below another, behind a column for each compared option."""
    if len(tables) == 1 and not tables[0][0].choices:
        return tables[0][1]
    taken = {name for _, table in tables for name in table.collect_schema()}
    names = distinct_names(tables[0][0].choices, taken)
    pooled = pooled_categories([table.collect_schema() for _, table in tables])
    labelled = [
        table.cast({n: t for n, t in pooled.items() if n in table.collect_schema()}).select(
            *(pl.lit(v).alias(n) for n, v in zip(names, variant.choices.values(), strict=True)),
            pl.all(),
        )
        for variant, table in tables
    ]
    return pl.concat(labelled, how="diagonal_relaxed")
