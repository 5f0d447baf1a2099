"""What a run learned, kept apart from its rows."""

from typing import Any

import numpy as np

from hdgram.data.table import Table
from hdgram.engine.featurewise import FeatureFit
from hdgram.engine.runner import Run, Stage
from hdgram.engine.step import Learned, Outcome, Step
from hdgram.errors import Caveat, HdgramError
from hdgram.methods.arrays import Array


def last_change(run: Run) -> Stage | None:
    """The step which made the current features."""
    for stage in reversed(run.stages):
        if stage.before.features is not stage.outcome.table.features and not stage.step.is_plumbing:
            return stage
    return None


def last_projection(run: Run) -> FeatureFit | None:
    """The fit that made the current features, if one method made them for all rows."""
    fit = stage.outcome.fit if (stage := last_change(run)) else None
    fit = fit.fits[-1] if isinstance(fit, Learned) and fit.fits else fit
    return fit if isinstance(fit, FeatureFit) and fit.rename and fit.method else None


def loadings(run: Run, who: str) -> tuple[tuple[str, ...], Array]:
    """The features that went into the last projection, and their (features, dims) weights in it.

    After a correspondence analysis, those are their coordinates.
    """
    if (stage := last_change(run)) and "loadings" in (outcome := stage.outcome).extras:
        # After the factors come the features that were kept, which load on themselves.
        names, own = outcome.extras["loadings"]
        kept = outcome.table.features.names[own.shape[1] :]
        return names, np.hstack([own, np.array(names)[:, None] == np.array(kept, str)])
    fit = last_projection(run)
    weights: Any = fit and fit.method.components_
    if fit is None or weights is None or np.shape(weights) != (len(fit.names), len(fit.inputs)):
        raise HdgramError(
            f"{who} needs the last step that changes the features to be one linear projection of "
            "all rows, such as reduce('pca'). Other embeddings have no loadings."
        )
    return fit.inputs, np.asarray(weights).T


class Transform(Step):
    """Puts new rows through fitted steps. `Fitted.transform` begins its spec with this."""

    verb = "transform"
    encodes = True
    learned: Learned = Learned(())

    def run(self, table: Table, seed: int) -> Outcome:
        notes = (Caveat("these rows were placed by a model fitted earlier"),)
        return Outcome(self.learned.apply(table), self.learned, notes)
