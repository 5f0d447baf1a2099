"""What every method offers."""

from abc import ABC, abstractmethod
from typing import Self

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.methods.batches import Batches, InMemory


def require_components(label: str, dims: int, rows: int, features: int) -> None:
    if dims > (most := min(rows, features)):
        raise HdgramError(
            f"{label} cannot take {dims} components from {rows:,} × {features:,} values "
            f"(rows × features). Set dims to at most {most}, or bring more of them."
        )


class Method(ABC):
    """scikit-learn's protocol, without the second it takes to import scikit-learn."""

    #: Whether it is as quick on a matrix laid out by columns, which spares turning one over.
    any_layout = False

    @abstractmethod
    def fit(self, x: Array) -> Self: ...

    @abstractmethod
    def transform(self, x: Array) -> Array: ...

    def fit_transform(self, x: Array) -> Array:
        return self.fit(x).transform(x)


class ScoringMethod(Method):
    """One whose fit gives the rows' scores on the way."""

    @abstractmethod
    def fit_transform(self, x: Array) -> Array: ...

    def fit(self, x: Array) -> Self:
        self.fit_transform(x)
        return self


class StreamingMethod(Method):
    """Fits by merging summaries of batches, and so serves memory, scans and clusters alike."""

    #: Whether its summaries hold a value for every two features.
    crosses_features = False

    @abstractmethod
    def fit_batches(self, batches: Batches) -> Self: ...

    def fit(self, x: Array) -> Self:
        return self.fit_batches(InMemory(x))
