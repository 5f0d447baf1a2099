"""Where a spec's rows come from, and which of its columns the user chose."""

import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from hdgram.data.anndata import from_anndata, is_anndata, with_embeddings
from hdgram.data.examples import recognised
from hdgram.data.inputs import Input
from hdgram.data.io import load, stamp
from hdgram.data.io.missing import with_gaps
from hdgram.data.io.options import IN_MEMORY, ReadOptions
from hdgram.data.profile import InputProfile
from hdgram.data.roles import ColumnChoice, NamesFeatures
from hdgram.data.snapshot import snapshot
from hdgram.errors import HdgramError
from hdgram.records.columns import NAMES
from hdgram.records.kinds import Whole

SEED = Whole(0, 2**32 - 1)


class Source:
    """Data in memory is copied now. A file is read when needed, and again once it has changed."""

    def __init__(
        self,
        data: Any,
        features: Any = None,
        exclude: Any = None,
        feature_info: Any = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.features = _as_choice(features, "features")
        self.exclude = _as_choice(exclude, "exclude")
        self.feature_info = None if feature_info is None else _keyed_by_dimension(feature_info)
        self.options = ReadOptions(**options or {})
        self.example = None if self.options.chosen() else recognised(data)
        self.info_example = recognised(feature_info)
        self.path: Path | None = None
        self._data: Input | None = None
        self._profile: InputProfile | None = None
        self._stamp: object = None
        self._lock = threading.Lock()
        if isinstance(data, str | os.PathLike):
            self.path = Path(data).expanduser().absolute()
        else:
            self._data = _in_memory(data, self.options)

    @property
    def index(self) -> Any:
        """The pandas index of data in memory, if it has one."""
        return None if self._data is None else self._data.index

    def profile(self) -> InputProfile:
        """The input as it is now. The same object is returned for as long as that holds."""
        with self._lock:
            if self.path is not None and (now := stamp(self.path)) != self._stamp:
                self._data, self._profile, self._stamp = self._load(self.path), None, now
            if self._profile is None:
                assert self._data is not None
                self._profile = InputProfile(with_embeddings(self._data, self.features))
            return self._profile

    def attempt[T](self, work: Callable[[], T]) -> T:
        """Do `work`. If a file only looked clean, read it with care and retry."""
        try:
            return work()
        except HdgramError as error:
            is_provisional = self._data is not None and self._data.provisional_bytes
            is_surprise = isinstance(error.__cause__, pl.exceptions.ComputeError)
            if not (self.path and is_provisional and is_surprise):
                raise
        with self._lock:
            self._data, self._profile = self._load(self.path, trusting=False), None
        return work()

    def _load(self, path: Path, *, trusting: bool = True) -> Input:
        named = self.exclude if isinstance(self.exclude, tuple | pl.Expr) else None
        return load(path, self.options, named, trusting=trusting)

    def with_fitted_features(self, names: tuple[str, ...], width: int, *, ragged: bool) -> Source:
        """This new source, with exactly the features that a fit was made on."""
        data = self._data
        if not ragged and data is not None and data.matrix_names[:1] == ("x1",):
            if len(data.matrix_names) == len(names):
                self._data = replace(data, matrix_names=names)
            elif len(data.matrix_names) != width:
                raise HdgramError(
                    f"The fit takes {width:,} columns, "
                    f"and this array has {len(data.matrix_names):,}. "
                    "For one row, pass a list of one row."
                )
        self.features = None if ragged else names
        return self

    def __repr__(self) -> str:
        return "…" if self.path is None else repr(self.path.name)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_lock": None, "_profile": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())


def _in_memory(data: Any, options: ReadOptions) -> Input:
    for name in options.chosen().keys() - IN_MEMORY:
        raise HdgramError(f"{name}= is for reading files, and this data is in memory.")
    if options.layer is not None and not is_anndata(data):
        raise HdgramError(f"layer= is for an AnnData, and this is a {type(data).__name__}.")
    table = from_anndata(data, options.layer) if is_anndata(data) else snapshot(data)
    return with_gaps(table, options.missing)


def _keyed_by_dimension(feature_info: Any) -> pl.DataFrame:
    info = snapshot(feature_info).as_frame()
    if "dimension" not in info:
        raise HdgramError(
            "feature_info needs a column named 'dimension' that holds the features' names."
        )
    info = info.with_columns(pl.col("dimension").cast(pl.String))
    if len(repeated := info.filter(info["dimension"].is_duplicated())):
        raise HdgramError(
            f"feature_info needs one row per feature, and {repeated['dimension'][0]!r} has several."
        )
    return info


def _as_choice(value: Any, option: str) -> ColumnChoice | None:
    value = vars(value).get("_plan", value) if hasattr(value, "collect") else value
    if value is None or isinstance(value, pl.Expr | NamesFeatures):
        return value
    several = hasattr(value, "__iter__") and not isinstance(value, str)
    return NAMES.check(list(value) if several else value, f"hd({option}=…)")
