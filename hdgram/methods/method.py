"""What every method offers: its options, its tags, and scikit-learn's way of fitting."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar, Self, cast

import numpy as np

from hdgram.errors import Caveat, HdgramError
from hdgram.methods.arrays import Array, Matrix, dense, is_sparse
from hdgram.methods.batches import Batches, InMemory, Passes, by_rows, run_passes
from hdgram.records.record import REQUIRED, Option, declared_in, faults_of
from hdgram.records.registry import is_built_in, lookup

NOT_CONVERGED = Caveat("the fit did not converge")


class Weighing(IntEnum):
    """Whether a feature with a large spread would decide a step's result."""

    NONE = 0
    #: It would, but z-scores are no cure: the method needs counts, or is the user's own.
    AS_GIVEN = 1
    #: It would, and the runner may scale the features first.
    SCALABLE = 2


@dataclass(frozen=True, kw_only=True)
class Tags:
    """What the engine needs to know of a method. The defaults are safe for any."""

    #: Whether it takes a sparse matrix, rows with gaps, and a sparse matrix that stores gaps.
    sparse: bool = False
    gaps: bool = False
    sparse_gaps: bool = False
    weighing: Weighing = Weighing.SCALABLE
    #: Whether it may hold a value for every two rows, or for every two features.
    quadratic: bool = False
    crosses_features: bool = False
    #: Whether it learns from the `classes` of its option `target`.
    supervised: bool = False

    #: Of an imputer: whether it is given each group's rows in order, with their `times`.
    along_time: bool = False
    #: Of a scaler: whether it treats each column alone, whether it puts them on one scale,
    #: whether its values are truer than those it was given, and whether it makes new columns.
    columnwise: bool = False
    rescales: bool = True
    corrects: bool = False
    rotates: bool = False
    #: Of a reducer: whether it is a projection, whether its coordinates have units, whether its
    #: first k dimensions are its k-dimensional result, and whether it may leave one empty.
    linear: bool = False
    units: bool = False
    nested: bool = False
    may_fade: bool = False
    #: Of a reducer: whether text columns join its features, one-hot encoded.
    categories: bool = False


class Method(ABC):
    """Arrays in, arrays out. Options, and the spec's `seed`, arrive as attributes."""

    #: The step that it serves, and its name there.
    verb: ClassVar[str]
    name: ClassVar[str]
    options: ClassVar[dict[str, Option]] = {}
    #: How a caption names it, and how a paper would if that is different.
    label = full_name = ""
    tags = Tags()
    seed = 0

    #: Once it is fitted: phrases for the caption, and how many rows were copies of others.
    details_: tuple[str, ...] = ()
    repeated_rows_ = 0
    #: If it is a projection: (dims, features) weights, and each dimension's share of the variance.
    components_: Any = None
    explained_variance_ratio_: Any = None

    def __init_subclass__(cls) -> None:
        cls.options, cls.label = declared_in(cls), cls.label or vars(cls).get("name", "")
        for name, declared in cls.options.items():
            if vars(cls).get(name) is declared:
                setattr(cls, name, declared.default)

    @classmethod
    def family_and_name(cls) -> tuple[str, str]:
        return cls.verb, cls.name

    @classmethod
    def faults(cls) -> Iterator[str]:
        step = lookup(cls.verb)
        yield from faults_of(cls, sorted(cls.__abstractmethods__), {*dir(step), *step.options})
        if not isinstance(cls.tags, Tags):
            yield "its tags must be Tags(…)."
        if issubclass(cls, StreamingMethod) and not inspect.isgeneratorfunction(cls.passes):
            yield "passes() must yield a function that summarises a batch."

    def __init__(self, **settings: Any) -> None:
        vars(self).update(settings)
        for name, declared in self.options.items():
            if settings.get(name, declared.default) is REQUIRED:
                raise HdgramError(f"{self.verb}({self.name!r}) needs {name}.")
        self.__post_init__()

    def __post_init__(self) -> None:  # noqa: B027
        """Check the options together, and set the tags that depend on them. It must be quick."""

    @property
    def neighbors_wanted(self) -> int:
        """How many of each row's it will ask for, so that an earlier search can serve it."""
        return 0

    def require_room(self, rows: int) -> None:  # noqa: B027
        """Refuse so many distinct rows, if they would take too much memory."""

    @abstractmethod
    def fit(self, x: Array) -> Self: ...

    @abstractmethod
    def transform(self, x: Array) -> Array: ...

    def fit_transform(self, x: Array) -> Array:
        self.fit(x if self.is_trusted else x.copy())
        return self.transform(x)

    def inverse_transform(self, x: Array) -> Array:
        raise HdgramError(f"{self.label} has no inverse, so it cannot map points back.")

    def measures(self) -> dict[str, float]:
        """What it adds to `quality()`, once it is fitted."""
        return {}

    def settings(self) -> dict[str, Any]:
        """Its options. A fit that settles one sets it again, or with an underscore after it."""
        return {name: getattr(self, f"{name}_", getattr(self, name)) for name in self.options}

    def details(self) -> tuple[list[str], list[str]]:
        """Its `details_` that go in brackets after its name, and the caveats, which stand alone."""
        caveats: list[str] = [own for own in self.details_ if isinstance(own, Caveat)]
        return [own for own in self.details_ if own not in caveats], caveats

    @property
    def is_trusted(self) -> bool:
        """Whether hdgram's own tests vouch for it, which spares checks that cost a pass."""
        return is_built_in(type(self))

    def validated(self, x: Matrix, result: Matrix) -> Matrix:
        """What it made of `x`, if that keeps the promise of its base class."""
        return result

    def _require(self, holds: Any, fault: str) -> None:
        if not holds:
            raise HdgramError(f"{self.label} {fault}")


class ScoringMethod(Method):
    """One whose fit gives the rows' scores on the way."""

    @abstractmethod
    def fit_transform(self, x: Array) -> Array: ...

    def fit(self, x: Array) -> Self:
        self.fit_transform(x)
        return self


class StreamingMethod(Method):
    """Fits by merging summaries of batches, and so serves memory, scans and clusters alike."""

    @abstractmethod
    def passes(self) -> Passes:
        """Yield a function that summarises a batch, and receive the sum over all batches."""

    def fit_batches(self, batches: Batches) -> Self:
        run_passes({0: self.passes()}, lambda asked: {0: batches.map_reduce(asked[0])}, self.label)
        return self

    def fit(self, x: Array) -> Self:
        return self.fit_batches(InMemory(x))


def transformed(method: Method, x: Matrix, *, fit: bool = False) -> Matrix:
    """How the engine calls a method: on rows as its tags want them, and with the result checked."""
    x = x if method.tags.sparse else dense(x)
    x = x if isinstance(method, StreamingMethod) else by_rows(x)
    given = x if method.is_trusted else x.copy()  # the cache shares x, which must not be written to
    result = method.fit_transform(given) if fit else method.transform(given)
    if isinstance(said := cast(Any, method.details_), str):
        method.details_ = (said,)
    result = result if is_sparse(result) else np.asarray(result)
    if result.ndim != 2 or result.shape[0] != x.shape[0] or not result.shape[1]:
        raise HdgramError(
            f"{method.label} gave an array of shape {result.shape} for {x.shape[0]:,} rows. "
            "It must give a row for each."
        )
    return method.validated(x, result if result.dtype.kind == "f" else result.astype(float))
