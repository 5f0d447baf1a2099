"""Each verb's record, imported when it is first used, so that a script loads only its own."""

from functools import cache
from importlib import import_module

from hdgram.records.record import Record

_MODULES = {
    "scene.scales.channels": "color opacity shape size tooltip",
    "scene.marks.axes": "axes",
    "scene.marks.boundary": "boundary",
    "scene.marks.density": "density",
    "scene.marks.edges": "edges",
    "scene.marks.ellipse": "ellipse",
    "scene.marks.hull": "hull",
    "scene.marks.image": "image",
    "scene.marks.label": "label",
    "scene.marks.lines": "lines",
    "scene.marks.model": "model",
    "scene.marks.points": "points",
    "scene.marks.swarm": "swarm",
    "scene.marks.trend": "trend",
    "scene.coords.placement": "xy",
    "scene.style": "style",
    "scene.tours.record": "tour",
    "scene.views.animate": "animate spin",
    "scene.views.correlations": "correlations",
    "scene.views.crosstab": "crosstab",
    "scene.views.dual": "dual",
    "scene.views.facet": "facet",
    "scene.views.parallel": "parallel splom",
    "scene.views.profile": "profile",
    "scene.views.scree": "scree",
    "scene.views.view": "brush",
    "steps.aggregate": "aggregate",
    "steps.align": "align",
    "steps.cluster": "cluster",
    "steps.dimensions": "dimensions",
    "steps.factors": "factors",
    "steps.impute": "impute",
    "steps.lags": "delay shift",
    "steps.normalize": "normalize",
    "steps.onehot": "onehot",
    "steps.outliers": "outliers",
    "steps.predict": "predict",
    "steps.reduce": "reduce",
    "steps.resample": "resample",
    "steps.filter": "filter",
    "steps.sample": "sample",
    "steps.with_columns": "with_columns",
    "steps.simplex": "simplex",
    "steps.smooth": "smooth",
    "steps.unpivot": "unpivot",
    "steps.vectorize": "vectorize",
}
_HOMES = {verb: module for module, own in _MODULES.items() for verb in own.split()}


@cache
def record_of(verb: str) -> type[Record]:
    members = vars(import_module(f"hdgram.{_HOMES[verb]}")).values()
    return next(
        kind for kind in members if isinstance(kind, type) and vars(kind).get("verb") == verb
    )


def verbs() -> dict[str, type[Record]]:
    return {verb: record_of(verb) for verb in sorted(_HOMES)}
