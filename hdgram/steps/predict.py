"""`predict`: what a model says of each row when it has not seen that row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.categories import codes, is_label, levels
from hdgram.data.keys import Groups, Keys
from hdgram.data.space import Space
from hdgram.data.table import Table
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.methods.models import MODELS, model_name, predictor
from hdgram.records.columns import KEYS, ColumnOrVector
from hdgram.records.kinds import Choice, Either, Estimator, Flag, Text, Whole
from hdgram.records.record import option
from hdgram.steps.featurewise import on_observed
from hdgram.steps.scoring import ColumnFit, observed_rows
from hdgram.steps.step import Fit, Need, Outcome, Step

MODEL = Either(Choice(*MODELS), Estimator())


class Predict(Step):
    verb = "predict"
    model: Any = option(MODEL, compares=True)
    target: Any = option(ColumnOrVector(key=True), compares=True)
    into: str = option(Text(), default="predicted")
    probabilities: bool = option(Flag(), default=False)
    folds: int = option(Whole(2, 1_000), default=5)
    by: Keys | None = option(KEYS, default=None)

    def need(self) -> Need:
        return Need.COMPLETE_ROWS

    def takes_ragged(self) -> bool:
        return False

    def run(self, table: Table, seed: int) -> Outcome:
        from sklearn.base import is_classifier

        from hdgram.methods.borrowed import borrowing

        table = table.in_memory()
        if isinstance(self.target, str) and self.target in table.features.places:
            raise HdgramError(
                f"predict() would see its target: {self.target!r} is a feature. Put it in exclude=."
            )
        (x, seen), target = observed_rows(table.matrix()), table.column(self.target, original=True)
        target = target.filter(seen)
        model = predictor(self.model, seed, classes=is_label(target))
        classes = levels(target) if is_classifier(model) else None
        if classes is None and (
            self.probabilities or not (target.dtype.is_numeric() or target.dtype == pl.Boolean)
        ):
            raise HdgramError(
                f"{model_name(self.model)} is a regressor, and this needs a classifier, "
                "such as 'logistic'."
            )
        y = target.cast(pl.Float64).to_numpy() if classes is None else codes(target, classes)
        known = target.is_not_null().to_numpy()
        groups = Groups.by(table, self.by).codes[seen][known] if self.by else None
        fit = (
            ColumnFit(self.into, model)
            if classes is None
            else ColumnFit(self.into, model, classes.gather)
        )
        with borrowing(f"predict({model_name(self.model)})"):
            guesses = self._held_out(model, x, y, known, groups, seed)
        if self.probabilities and classes is not None:
            shares = np.full((table.height, len(classes)), np.nan)
            shares[seen], guesses = guesses, guesses.argmax(axis=1)
            whole = _Probabilities(fit, tuple(classes.cast(pl.String)))
            result = fit.added(table, guesses, seen).with_matrix(
                shares, whole.names, space=Space(scaled=True)
            )
        else:
            whole, result = None, fit.added(table, guesses, seen)
        name, score = _score(y[known], guesses[known], classes is not None)
        note = (
            f"{model_name(self.model)} predictions of {target.name or 'the target'} "
            f"({self.folds}-fold {name} {score:.2f})"
        )
        return Outcome(result, whole or fit, (note,), lambda k: {name: score})

    def _held_out(
        self, model: Any, x: Array, y: Array, known: Array, groups: Array | None, seed: int
    ) -> Array:
        """Cross-validated where the target is known, and from all those rows where it is not."""
        from sklearn import model_selection as selection
        from sklearn.base import is_classifier

        method = "predict_proba" if self.probabilities else "predict"
        if not hasattr(model, method):
            raise HdgramError(
                f"{model_name(self.model)} gives no probabilities. Use 'logistic' or 'forest'."
            )
        can_stratify = (
            is_classifier(model) and known.any() and np.bincount(y[known]).max() >= self.folds
        )
        kind = (
            selection.GroupKFold
            if self.by
            else selection.StratifiedKFold
            if can_stratify
            else selection.KFold
        )
        folds = kind(self.folds, shuffle=True, random_state=seed)
        held_out = selection.cross_val_predict(
            model, x[known], y[known], groups=groups, cv=folds, method=method
        )
        guesses = np.empty((len(x), *held_out.shape[1:]), held_out.dtype)
        guesses[known] = held_out
        model.fit(x[known], y[known])
        if not known.all():
            guesses[~known] = getattr(model, method)(x[~known])
        return guesses


def _score(truth: Array, guesses: Array, is_class: bool) -> tuple[str, float]:
    if is_class:
        return "accuracy", float(np.mean(truth == guesses))
    return "r2", float(1 - np.mean(np.square(truth - guesses)) / (truth.var() or np.nan))


@dataclass(frozen=True)
class _Probabilities(Fit):
    labels: ColumnFit
    names: tuple[str, ...]

    def apply(self, table: Table) -> Table:
        table = self.labels.apply(table)
        shares = on_observed(self.labels.model.predict_proba, table.matrix(), len(self.names))
        return table.with_matrix(shares, self.names, space=Space(scaled=True))

    def invert(self, x: Array, group: Any) -> Array:
        raise HdgramError("predict(probabilities=True) has no inverse.")
