"""What a step declares, and what it returns."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, ClassVar, Self

from hdgram.data.keys import KeyDefaults
from hdgram.data.roles import Roles
from hdgram.data.table import Table
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.methods.method import Weighing
from hdgram.records.claims import Claims
from hdgram.records.record import Record, faults_of
from hdgram.records.registry import is_built_in

#: A phrase for the caption. One that is costly to work out comes as a function.
Note = str | Callable[[], str]


class Need(IntEnum):
    """What the runner must see to before a step runs."""

    ROWS = 0
    #: There are features, and none is infinite or empty.
    FEATURES = 1
    #: Besides, each row has all its features or none.
    COMPLETE_ROWS = 2


@dataclass(frozen=True)
class Context:
    """What the rest of the chain tells a step."""

    roles: Roles
    claimed: Claims
    key_defaults: KeyDefaults
    #: The column that colours the chart, if one does.
    color: Any = None
    feature_info: Any = None
    #: The features as they were before any step condensed them.
    normalized: Any = None


class Fit:
    """What a step learned, for use on new rows. This base lets them pass unchanged."""

    #: If the features cannot be mapped back, the error that says so.
    no_inverse = ""

    def apply(self, table: Table) -> Table:
        return table

    def invert(self, x: Array, group: Any) -> Array:
        """Features as the step made them, back as it took them."""
        if self.no_inverse:
            raise HdgramError(self.no_inverse)
        return x

    def gather(self) -> None:
        """Bring in what a cluster's workers hold of it, so that it outlives the cluster."""

    def settings(self) -> dict[str, Any]:
        """The step's options that only the data could settle."""
        return {}


@dataclass(frozen=True)
class Rerun(Fit):
    """The fit of a step that learns nothing."""

    step: Step
    #: Whether the features mean afterwards what they did before.
    reversible: bool = False

    def apply(self, table: Table) -> Table:
        return self.step.run(table, 0).table

    def invert(self, x: Array, group: Any) -> Array:
        if not self.reversible:
            raise HdgramError(f"{self.step.verb}() has no inverse.")
        return x


@dataclass(frozen=True)
class Learned(Fit):
    """Each step's fit, in order."""

    fits: tuple[Fit, ...]

    def apply(self, table: Table) -> Table:
        for fit in self.fits:
            table = fit.apply(table)
        return table

    def invert(self, x: Array, group: Any) -> Array:
        for fit in reversed(self.fits):
            x = fit.invert(x, group)
        return x

    def gather(self) -> None:
        for fit in self.fits:
            fit.gather()

    def settings(self) -> dict[str, Any]:
        return self.fits[-1].settings() if self.fits else {}


@dataclass(frozen=True)
class Outcome:
    table: Table
    fit: Fit
    notes: tuple[Note, ...] = ()
    #: For `quality()`: given the number of neighbours, the measures of this step.
    measure: Callable[[int], Mapping[str, Any]] | None = None
    #: Whatever else later steps and marks may ask for, such as a mixture's components.
    extras: Mapping[str, Any] = field(default_factory=dict)
    #: Phrases for `explain()` and `methods()` alone.
    details: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not (
            isinstance(self.table, Table)
            and isinstance(self.fit, Fit)
            and isinstance(self.notes, tuple | list)
        ):
            raise HdgramError(
                "An Outcome takes a Table, a Fit such as Rerun(self), and a tuple of phrases."
            )


class Step(Record):
    """A verb that changes the table. A subclass sets each trait, or works it out in a property."""

    #: Whether features that are distances between the rows still are afterwards.
    keeps_distances: ClassVar[bool] = False
    #: Whether the runner adds it for its own ends, so that `explain()` need not name it.
    is_plumbing: ClassVar[bool] = False
    #: Whether it only leaves rows out.
    selects_rows: ClassVar[bool] = False
    #: Whether it makes features of other columns, so that the runner need not encode any.
    encodes: ClassVar[bool] = False
    #: Whether it only moves the coordinates that an earlier step made, if one did.
    adjusts: ClassVar[bool] = False
    reads_feature_info: ClassVar[bool] = False
    #: Whether it drops or mixes features, so that what explains a group must look past it.
    condenses: ClassVar[bool] = False

    @classmethod
    def faults(cls) -> Iterator[str]:
        yield from faults_of(cls, ["run"])
        if not isinstance(vars(cls).get("need", Need.ROWS), Need | property):
            yield "its need must be a Need."

    @property
    def procedure(self) -> str:
        """For `methods()`: what it does, with {options} in braces. The others are listed after it.

        One of hdgram's own whose notes tell everything needs none.
        """
        return ""

    @property
    def need(self) -> Need:
        return Need.ROWS

    @property
    def reads_features(self) -> bool | None:
        return True if self.need else None

    @property
    def reads_text(self) -> bool:
        """Whether, in any panel, text columns that nothing claims join the features."""
        return self.encodes and not self.chosen()

    @property
    def takes_ragged(self) -> bool:
        """Whether datasets with different columns may pass through."""
        return True

    @property
    def takes_sparse(self) -> bool:
        """Whether its features may be a sparse matrix. The contract holds hdgram's own to that."""
        return is_built_in(type(self))

    @property
    def weighing(self) -> Weighing:
        return Weighing.NONE

    @property
    def compares_by(self) -> Any:
        """The metric, if it weighs features. "precomputed" takes them as distances already."""
        return "euclidean"

    @property
    def counts_matches(self) -> bool:
        """Whether it compares rows by which cells are alike, as Jaccard's distance does."""
        return False

    @property
    def mixes_rows(self) -> bool:
        """Whether it bends rows towards each other, which can make unrelated groups look alike."""
        return False

    @property
    def embedding(self) -> str:
        """The name of the coordinates that it makes, if it makes any."""
        return ""

    @property
    def neighbors_wanted(self) -> int:
        """How many of each row's it will ask for, so that one search can serve a chain."""
        return 0

    def suited(self, table: Table) -> Self:
        """This step with the defaults that decide what it needs of this table."""
        return self

    def check_memory(self, table: Table) -> None:
        """Refuse a table that is too large or unfit, before work is spent on getting it ready."""

    def resolved(self, table: Table, context: Context) -> Step:
        """This step with every default that depends on the chain filled in.

        The result and the table decide the outcome, so together they are its cache key.
        """
        return self

    def run(self, table: Table, seed: int) -> Outcome:
        raise NotImplementedError
