"""What must hold for every step and method, built in or not."""

import pickle
import random
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import polars as pl
import polars.selectors as cs
from polars.testing import assert_frame_equal

from hdgram.data.backends import local
from hdgram.engine.results import first_run
from hdgram.engine.step import Need, Step
from hdgram.errors import HdgramError, unknown
from hdgram.records.kinds import Estimator
from hdgram.spec import Spec, hd, load

Stepper = Callable[[Spec], Spec]
_METADATA = ["subject", "time", "note"]
_WORDS = np.array("apple pear plum wine beer milk oak elm fir ash yew box".split(" "))  # noqa: SIM905


def check_step(step: Stepper, *, skip: Collection[str] = ()) -> None:
    """Raise unless `step`, a function from a spec to a spec, passes each of `CHECKS`.

    It is given the features `x1`, `x2`, ..., beside `subject`, `time` and the text `note`.
    """
    for name in set(skip) - CHECKS.keys():
        raise unknown("check", name, CHECKS)
    for name in (name for name in CHECKS if name not in skip):
        try:
            CHECKS[name](step)
        except Exception as error:
            error.add_note(f"In the check {name!r}: {CHECKS[name].__doc__}")
            raise


def example(rows: int = 60, width: int = 6, *, gaps: bool = False) -> pl.DataFrame:
    """Three clusters of values that are zero or more."""
    rng, row = np.random.default_rng(0), np.arange(rows)
    x = np.abs(3 * rng.normal(size=(3, width))[row % 3] + rng.normal(size=(rows, width)))
    x[rng.random(x.shape) < 0.03 * gaps] = np.nan
    return pl.DataFrame({f"x{j + 1}": x[:, j] for j in range(width)}, nan_to_null=True).hstack([
        pl.Series("subject", ["a", "b"]).gather(row % 2),
        pl.Series("time", row // 2),
        pl.Series("note", [" ".join(_WORDS[np.r_[i, 5 * i, i * i] % 12]) for i in row], pl.String),
    ])  # fmt: skip


@contextmanager
def small_batches() -> Iterator[None]:
    """Have even a tiny scan stream, where it would be read once and kept."""
    with patch.multiple(local, KEEP_BYTES=0, _BATCH_CELLS=0, _MIN_BATCH_ROWS=16):
        yield


def repeats(step: Stepper) -> None:
    """One seed gives one result, and neither the input nor a global random state is touched."""

    def states() -> bytes:
        return pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002

    frame, before = example(gaps=True), states()
    first = step(spec := hd(frame)).collect()
    assert states() == before, "a global random state has changed"
    assert_frame_equal(step(hd(frame)).collect(), first, check_exact=True)
    assert_frame_equal(spec.collect(), example(gaps=True), check_column_order=False)


def metadata(step: Stepper) -> None:
    """Rows that remain keep their metadata, even beside one that has no values."""
    frame = example(gaps=True).with_columns(pl.when(pl.int_range(60) != 9).then(cs.float()))
    if first_run((spec := step(hd(frame)))._plan).table.input_rows:
        strays = spec.collect().join(frame, _METADATA, "anti")
        assert strays.is_empty(), "rows have lost their metadata"


def new_rows(step: Stepper) -> None:
    """What `fit()` learns can be pickled, and places new rows."""
    spec, new = step(hd(example(gaps=True))), example(gaps=True).with_columns(cs.float() * 1.01)
    placed = (fitted := spec.fit()).transform(new).collect()
    assert placed.columns == spec.collect().columns, "new rows get other columns"
    assert_frame_equal(pickle.loads(pickle.dumps(fitted)).transform(new).collect(), placed)


def saves(step: Stepper) -> None:
    """A spec file gives the same table, unless the spec holds an estimator, which none can."""
    spec = step(hd(example()))
    if not any(Estimator().accepts(value) for own in _steps(step) for value in vars(own).values()):
        with tempfile.TemporaryDirectory() as folder:
            saved = load(spec.save(Path(folder, "spec.hd.json"))).collect()
        assert_frame_equal(saved, spec.collect()[saved.columns])


def draws(step: Stepper) -> None:
    """Its chart can be written."""
    assert step(hd(example())).to_dict()["datasets"], "nothing is drawn"


def scan(step: Stepper) -> None:
    """A scan that comes in batches gives what memory does."""
    frame = _comparable(step)
    with small_batches(), tempfile.TemporaryDirectory() as folder:
        streamed = step(hd(frame.lazy())).sink(Path(folder, "rows.parquet"))
        _assert_close(pl.read_parquet(streamed.read_bytes()), step(hd(frame)))


def dask(step: Stepper) -> None:
    """So does a Dask frame, if Dask is installed."""
    if find_spec("dask"):
        from dask import config, dataframe

        frame = _comparable(step)
        with config.set(scheduler="sync"):
            _assert_close(
                step(hd(dataframe.from_pandas(frame.to_pandas(), 3))).collect(), step(hd(frame))
            )


def sparse(step: Stepper) -> None:
    """A sparse matrix gives what a dense one does, as nearly as another solver would."""
    from scipy.sparse import csr_array

    obs, values = example()[_METADATA].to_pandas(), example().drop(_METADATA).to_pandas()
    x, var = np.where(values < 1, 0, values).copy("C"), values.T.iloc[:, :0]
    anndata = partial(SimpleNamespace, obs=obs, var=var, var_names=var.index)
    _assert_close(step(hd(anndata(X=csr_array(x)))).collect(), step(hd(anndata(X=x))), 1e-3)


def shapes(step: Stepper) -> None:
    """A wide table gives numbers. A tiny one gives numbers, or an HdgramError."""
    for rows, width in ((0, 3), (1, 3), (2, 3), (4, 1), (6, 3), (12, 150)):
        try:
            x = step(hd(example(rows, width))).to_numpy()
        except HdgramError:
            if rows >= 12:
                raise
        else:
            is_whole = np.isfinite(x).all(axis=1) | np.isnan(x).all(axis=1)
            assert is_whole.all() and np.isfinite(x).any() == bool(x.size), f"at {rows} × {width}"


def _steps(step: Stepper) -> list[Step]:
    return [record for record in step(hd(example()))._plan.records if isinstance(record, Step)]


def _comparable(step: Stepper) -> pl.DataFrame:
    """With gaps if the step takes them. Batches round differently, which t-SNE would magnify."""
    return example(gaps=all(own.need < Need.COMPLETE_ROWS for own in _steps(step)))


def _assert_close(rows: pl.DataFrame, expected: Spec, within: float = 1e-6) -> None:
    assert_frame_equal(rows, expected.collect(), check_dtypes=False, abs_tol=within)


CHECKS = {
    c.__name__: c for c in (repeats, metadata, new_rows, saves, draws, scan, dask, sparse, shapes)
}
