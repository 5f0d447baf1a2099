"""`predict`: what a model says of each row when it has not seen that row."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from hdgram.data.categories import codes, is_label, levels
from hdgram.data.groups import Keys
from hdgram.data.keys import key_expressions
from hdgram.data.names import HIDDEN, ROW, distinct_names
from hdgram.data.space import Space
from hdgram.data.table import Table
from hdgram.engine.featurewise import among_blanks, fitted_rows, observed_rows
from hdgram.engine.scoring import as_column, with_scores
from hdgram.engine.step import Fit, Need, Outcome, Step
from hdgram.engine.subjects import labelled_subjects
from hdgram.errors import Finding, HdgramError
from hdgram.methods.arrays import Array, Matrix
from hdgram.methods.sklearn_adapter import guard_for
from hdgram.methods.supervised.accuracy import Accuracy
from hdgram.methods.supervised.folds import UNSEEN, FoldModels, fold_numbers
from hdgram.methods.supervised.models import MODELS, model_name, predictor, require_spread
from hdgram.methods.workers import Workers
from hdgram.records.columns import KEYS, ColumnOrVector
from hdgram.records.kinds import Choice, Either, Estimator, Flag, Text, Whole
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.records.wording import value_words
from hdgram.steps.reduce import require_unseen

MODEL = Either(Choice(*MODELS), Estimator())
_FOLD = f"{HIDDEN}fold"
#: With fewer cells, a model's time is all Python's, which threads cannot share.
_THREADED_CELLS = 20_000
#: With more rows and features, these are quicker one after another, on all of BLAS's threads.
_BLAS_SIDE, _FACTORISING = 1_000, ("lda", "qda", "linear", "ridge")


@register
class Predict(Step):
    verb = "predict"
    procedure = "predictions of {target} by {model} were cross-validated in {folds} folds"
    is_supervised = True
    need = Need.COMPLETE_ROWS
    takes_ragged = False
    model: Any = option(MODEL, compares=True)
    target: Any = option(ColumnOrVector(key=True), compares=True)
    into: str = option(Text(), default="predicted")
    probabilities: bool = option(Flag(), default=False)
    folds: int = option(Whole(2, 1_000), default=5)
    by: Keys | None = option(KEYS, default=None)

    def suited(self, table: Table) -> Self:
        table.require_free(self.into, f"{self.verb}()")
        return self

    def run(self, table: Table, seed: int) -> Outcome:
        require_unseen(table, self.target, "predict()")
        rows, sampling = fitted_rows(table, seed)
        x, seen = observed_rows(rows.matrix())
        target = rows.column(self.target, original=True).filter(seen)
        model, classes = self._model(target, seed, x)
        y = target.cast(pl.Float64).to_numpy() if classes is None else codes(target, classes)
        known, folds = target.is_not_null().to_numpy(), np.full(len(y), UNSEEN)
        by = self.by or labelled_subjects(rows, self.target, self.folds)
        groups = rows.groups(by).codes[seen][known] if by else None
        width = len(classes) if self.probabilities and classes is not None else None
        threads = self._threads(x)
        if self.model == "lda":
            require_spread(x[known], y[known])
        folds[known] = fold_numbers(y[known], groups, self.folds, seed, classes=classes is not None)
        with Workers(threads) as workers:
            guard = guard_for(model, self.model, self.verb)
            models = FoldModels.fitted(model, x, y, folds, width, workers, guard)
            fit, guesses = _Predictions(self.into, models, classes), models.predict(x, folds)
        if classes is not None and hasattr(model, "predict_proba"):
            taken = {
                *table.history[0].names,
                *table.features.names,
                *set(table.metadata) - table.modelled,
                self.into,
            }
            named = self.target if isinstance(self.target, str) else None
            fit = replace(fit, confidence=(distinct_names(["confidence"], taken)[0], named))
        if sampling:
            trained = np.flatnonzero(seen)[known]
            result = self.replaced(by=by)._on_workers(fit, table, rows, trained, folds[known])
        else:
            if fit.confidence and classes is not None:
                own = among_blanks(models.probability_of(y, x, folds, len(classes)), seen)
                rows = rows.with_metadata(pl.Series(fit.confidence[0], own, nan_to_null=True))
            result = fit.finished(rows.with_matrix(among_blanks(guesses, seen), fit.names), rows)
        measures, verdict = _score(y[known], guesses[known], classes is not None)
        if table.space.supervised:  # the projection has seen the rows that the folds hold out
            measures, verdict = dict.fromkeys(measures, np.nan), "no rows are left to test them on"
        task = f"predicting {target.name or 'the target'} by {model_name(self.model)}"
        note = Finding(f"{task}: {verdict}", brief=verdict)
        whole = Finding(f"each {' and '.join(by)} was held out whole") if by else ""
        details = (f"the estimator was {value_words('', model)}",)
        return Outcome(result, fit, (note, whole, sampling), lambda k: measures, details=details)

    def _threads(self, x: Matrix) -> int:
        """How many folds to fit at once. A user's estimator may not be safe beside itself."""
        is_large = min(x.shape) > _BLAS_SIDE
        if not isinstance(self.model, str) or (is_large and self.model in _FACTORISING):
            return 1
        return x.size // _THREADED_CELLS + 1

    def _model(self, target: pl.Series, seed: int, x: Matrix) -> tuple[Any, pl.Series | None]:
        """A fresh estimator, and the classes if it is a classifier."""
        from sklearn.base import is_classifier

        model = predictor(self.model, seed, x, classes=is_label(target))
        name = model_name(self.model)
        is_number = target.dtype.is_numeric() or target.dtype == pl.Boolean
        if not is_classifier(model) and (self.probabilities or not is_number):
            raise HdgramError(
                f"{name} is a regressor, and this needs a classifier, such as 'logistic'."
            )
        if self.probabilities and not hasattr(model, "predict_proba"):
            raise HdgramError(f"{name} gives no probabilities. Use 'logistic' or 'forest'.")
        return model, levels(target) if is_classifier(model) else None

    def _on_workers(
        self, fit: _Predictions, table: Table, sample: Table, trained: Array, folds: Array
    ) -> Table:
        """A row that trained the models, or whose group did, goes to the one that left it out."""
        fit.models.of_all_rows()
        keys = key_expressions(table, self.by) if self.by else [pl.col(ROW)]
        known = sample.frame.select(keys)[trained].hstack([pl.Series(_FOLD, folds)]).unique()
        return replace(fit, folds=known).apply(table, keys)


@dataclass(frozen=True)
class _Predictions(Fit):
    into: str
    models: FoldModels
    classes: pl.Series | None
    #: Keys, and the fold of the rows that have them.
    folds: pl.DataFrame | None = None
    #: The column for the probability of each row's own label, and the column of those labels.
    confidence: tuple[str, str | None] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        if self.classes is None or self.models.width is None:
            return (f"{HIDDEN}guess",)
        return tuple(distinct_names(self.classes.cast(pl.String), [self.into]))

    def apply(self, table: Table, keys: list[pl.Expr] | None = None) -> Table:
        keys = keys or [pl.col(ROW)]
        if self.confidence:
            into, target = self.confidence
            labels = table.expression(target) if target and table.has(target) else pl.lit(None)
            sure = table.derived([*keys, labels], self._confidence, [f"{HIDDEN}confidence"])
            table = with_scores(table, sure, into, as_column)
        return self.finished(table.derived(keys, self._guesses, self.names), table)

    def finished(self, guessed: Table, before: Table) -> Table:
        """From a table whose features are the guesses, the one that the user sees."""
        table = with_scores(before, guessed, self.into, self._column)
        if self.confidence:
            last = self.confidence[0]
            table = table.replaced(metadata=(*(n for n in table.metadata if n != last), last))
        if self.models.width is None:
            return table
        space = Space(scaled=True, commensurate=True)
        return table.replaced(features=guessed.features, earlier=before.history, space=space)

    def invert(self, x: Array, group: Any) -> Array:
        if self.models.width is not None:
            raise HdgramError("predict(probabilities=True) has no inverse.")
        return x

    def _guesses(self, keys: pl.DataFrame, x: Matrix) -> Array:
        x, seen = observed_rows(x)
        return among_blanks(self.models.predict(x, self._folds_of(keys)[seen]), seen)

    def _confidence(self, keys: pl.DataFrame, x: Matrix) -> Array:
        assert self.classes is not None
        (x, seen), folds = observed_rows(x), self._folds_of(keys[:, :-1])
        names = self.classes.cast(pl.String)
        own = (
            keys[:, -1]
            .cast(pl.String)
            .replace_strict(names, range(len(names)), default=-1)
            .fill_null(-1)
            .to_numpy()
        )
        return among_blanks(
            self.models.probability_of(own[seen], x, folds[seen], len(names)), seen
        )[:, None]

    def _folds_of(self, keys: pl.DataFrame) -> Array:
        if self.folds is None:
            return np.full(len(keys), UNSEEN)
        keys.columns = self.folds.columns[:-1]
        found = keys.join(self.folds, keys.columns, "left", nulls_equal=True, maintain_order="left")
        return found[_FOLD].fill_null(UNSEEN).to_numpy()

    def _column(self, guesses: Array) -> pl.Series:
        if self.models.width is not None:
            guesses = np.where(np.isnan(guesses[:, :1]), np.nan, guesses.argmax(1, keepdims=True))
        return as_column(guesses, self.classes)


def _score(truth: Array, guesses: Array, is_class: bool) -> tuple[dict[str, float], str]:
    best = guesses.argmax(axis=1) if guesses.shape[1] > 1 else guesses[:, 0]
    if is_class:
        accuracy = Accuracy.of(truth, best)
        return accuracy._asdict(), str(accuracy)
    r2 = float(1 - np.mean(np.square(truth - best)) / (truth.var() or np.nan))
    return {"r2": r2}, f"held-out R² {r2:z.2f}" if r2 == r2 else "the target is constant"
