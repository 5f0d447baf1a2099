"""Cross-validation that keeps each fold's model."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hdgram.methods.arrays import Array, Matrix, dense, is_sparse, narrowly_indexed
from hdgram.methods.lazy import Lazy
from hdgram.methods.sklearn_adapter import library_errors
from hdgram.methods.supervised.models import takes_sparse
from hdgram.methods.workers import Workers

#: The fold of a row that no model has seen, for which the model of all rows answers.
UNSEEN = -1
Guard = Callable[[], AbstractContextManager[Any]]


def fold_numbers(y: Array, groups: Array | None, count: int, seed: int, *, classes: bool) -> Array:
    """Each row's fold. A group stays in one, and otherwise each class is spread over all."""
    from sklearn import model_selection as selection

    can_stratify = classes and len(y) and np.bincount(y).max() >= count
    kind = selection.StratifiedKFold if can_stratify else selection.KFold
    splitter = (kind if groups is None else selection.GroupKFold)(
        count, shuffle=True, random_state=seed
    )
    folds = np.empty(len(y), int)
    with library_errors(f"Splitting the rows into {count} folds"):
        splits = list(splitter.split(y, y, groups))
    for fold, (_, held_out) in enumerate(splits):
        folds[held_out] = fold
    return folds


def _usable(x: Matrix, sparse: bool) -> Matrix:
    return narrowly_indexed(x) if sparse and is_sparse(x) else dense(x)


@dataclass
class FoldModels:
    #: For each fold, a model that has not seen it.
    models: list[Any]
    #: The number of classes, if their probabilities are wanted.
    width: int | None
    of_all_rows: Lazy[Any]
    #: Whether they were fitted on sparse rows. Some take no such rows otherwise.
    sparse: bool
    #: What their methods are called under.
    guard: Guard

    @classmethod
    def fitted(
        cls,
        model: Any,
        x: Matrix,
        y: Array,
        folds: Array,
        width: int | None,
        workers: Workers,
        guard: Guard,
    ) -> FoldModels:
        from sklearn.base import clone

        x = _usable(x, sparse := is_sparse(x) and takes_sparse(model))

        def without(fold: int) -> Any:
            rows = (folds != fold) & (folds != UNSEEN)
            fresh, seen = clone(model, safe=False), (x[rows], y[rows])
            with guard():
                return fresh.fit(*seen)

        models = workers.map(without, range(folds.max() + 1))
        return cls(models, width, Lazy(lambda: without(UNSEEN)), sparse, guard)

    def probability_of(self, codes: Array, x: Matrix, folds: Array, classes: int) -> Array:
        """Of each row's own class, or NaN where that is −1."""
        shares = replace(self, width=classes).predict(x, folds)
        return np.where(codes >= 0, shares[np.arange(len(codes)), codes], np.nan)

    def predict(self, x: Matrix, folds: Array) -> Array:
        """As floats, with one column or one for each class."""
        x, guesses = _usable(x, self.sparse), np.zeros((len(folds), self.width or 1))
        for fold in np.unique(folds):
            rows = np.flatnonzero(folds == fold)
            model = self.of_all_rows() if fold == UNSEEN else self.models[fold]
            with self.guard():
                said = (model.predict if self.width is None else model.predict_proba)(x[rows])
            if self.width is None:
                guesses[rows, 0] = said.ravel()
            else:  # a rare class may be missing from what a model saw
                guesses[np.ix_(rows, model.classes_)] = said
        return guesses
