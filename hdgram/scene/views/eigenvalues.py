"""The scree plot proper: eigenvalues, against those of noise."""

from hdgram.engine.featurewise import fitted_rows, observed_rows
from hdgram.engine.fitted import last_projection
from hdgram.engine.step import Need
from hdgram.errors import Finding, HdgramError, counted
from hdgram.methods.arrays import Array, dense
from hdgram.methods.decomposition.parallel_analysis import parallel_analysis
from hdgram.methods.stats.scaling import ZScore
from hdgram.scene.context import Panel
from hdgram.steps.reduce import Reduce

#: Their components are judged by those of the features' covariances, or else of the correlations.
_OF_COVARIANCES, _OF_CORRELATIONS = ("pca", "ppca"), ("fa",)
_USUAL_DIMS = 20


def eigenvalue_curves(panel: Panel, reduce: Reduce, most: int | None) -> dict[str, Array]:
    (name,) = reduce.method_classes
    if name not in (*_OF_COVARIANCES, *_OF_CORRELATIONS):
        return _of_method(panel, reduce, most or _USUAL_DIMS)
    run = panel.run.ensure(Need.COMPLETE_ROWS).ready_for(reduce)
    panel.note_steps(run)
    rows, sampling = fitted_rows(run.table, run.seed)
    x = dense(observed_rows(rows.values())[0], "Add select() or sample() before scree()")
    if len(x) < 3:
        raise HdgramError("scree() needs three rows or more to tell eigenvalues from noise.")
    spectrum = parallel_analysis(
        ZScore().fit_transform(x) if name in _OF_CORRELATIONS else x, run.seed
    )
    noun, kept = "factor" if name in _OF_CORRELATIONS else "component", spectrum.kept
    verdict = f"keep {counted(kept, noun)}" if kept else f"no {noun} stands above noise"
    for phrase in (Finding(f"{verdict}, by parallel analysis"), sampling):
        panel.note(phrase)
    shown = slice(most or max(_USUAL_DIMS, kept + 5))
    return {"data": spectrum.eigenvalues[shown], "noise, 95th percentile": spectrum.noise[shown]}


def _of_method(panel: Panel, reduce: Reduce, most: int) -> dict[str, Array]:
    """A method that weighs rows and columns gives its own, and has no line for noise."""
    table = panel.table
    dims = max(1, min(most, table.height - 1, len(table.features.names)))
    run = panel.run.then(reduce.replaced(dims=dims)) if reduce.tags.nested else panel.run
    fit = last_projection(run) if run is not panel.run else None
    if fit is None or (values := fit.method.eigenvalues_) is None:
        raise HdgramError(
            "scree() has eigenvalues for reduce('pca'), 'fa', 'ca', 'mca' and 'famd', and not for "
            f"{reduce.label}. Choose other measures."
        )
    panel.note_steps(run)
    return {"data": values[values > 1e-12 * values[0]]}
