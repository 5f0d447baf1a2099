"""Cross-validation that keeps each fold's model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.methods.borrowed import borrowing
from hdgram.methods.workers import Workers

#: The fold of a row that no model has seen, for which the model of all rows answers.
UNSEEN = -1


def fold_numbers(y: Array, groups: Array | None, count: int, seed: int, *, classes: bool) -> Array:
    """Each row's fold. A group stays in one, and otherwise each class is spread over all."""
    from sklearn import model_selection as selection

    can_stratify = classes and len(y) and np.bincount(y).max() >= count
    kind = selection.StratifiedKFold if can_stratify else selection.KFold
    splitter = (kind if groups is None else selection.GroupKFold)(
        count, shuffle=True, random_state=seed
    )
    folds = np.empty(len(y), int)
    for fold, (_, held_out) in enumerate(splitter.split(y, y, groups)):
        folds[held_out] = fold
    return folds


@dataclass
class FoldModels:
    #: For each fold, a model that has not seen it.
    models: dict[int, Any]
    #: The number of classes, if their probabilities are wanted.
    width: int | None
    #: Fits the model of all rows, which is often never wanted.
    _finish: Callable[[], Any] | None

    @classmethod
    def fitted(
        cls, model: Any, x: Array, y: Array, folds: Array, width: int | None, workers: Workers
    ) -> "FoldModels":
        from sklearn.base import clone

        def without(fold: int) -> Any:
            rows = (folds != fold) & (folds != UNSEEN)
            return clone(model, safe=False).fit(x[rows], y[rows])

        models = workers.map(without, range(folds.max() + 1))
        return cls(dict(enumerate(models)), width, partial(without, UNSEEN))

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the models, and not the rows."""
        self.finish()
        return vars(self)

    def finish(self) -> None:
        if (fit := self._finish) is not None:
            with borrowing("predict()"):
                self.models[UNSEEN], self._finish = fit(), None

    def predict(self, x: Array, folds: Array) -> Array:
        """As floats, with one column or one for each class."""
        guesses = np.zeros((len(x), self.width or 1))
        if UNSEEN in folds:
            self.finish()
        for fold in np.unique(folds):
            rows, model = np.flatnonzero(folds == fold), self.models[fold]
            if self.width is None:
                guesses[rows, 0] = model.predict(x[rows]).ravel()
            else:  # a rare class may be missing from what a model saw
                guesses[np.ix_(rows, model.classes_)] = model.predict_proba(x[rows])
        return guesses
