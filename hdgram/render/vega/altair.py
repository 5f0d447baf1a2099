"""A chart as Altair's own objects, which its operators and methods can work on."""

from collections.abc import Callable
from functools import partial
from typing import Any

import altair

from hdgram.render.vega import to_vega_lite
from hdgram.render.vega.datasets import Spec
from hdgram.scene.fonts import Font
from hdgram.scene.model import Scene

_COMPOUND: dict[str, Any] = {"concat": altair.ConcatChart, "layer": altair.LayerChart}


def to_altair(scene: Scene) -> Any:
    """Altair composes no chart that has a config. So a still one in the usual look has none."""
    spec = to_vega_lite(scene, as_csv=False, is_still=True)
    del spec["$schema"]
    if "params" in spec or scene.theme.is_dark or scene.font != Font():
        params = [_parameter(param) for param in spec.pop("params", ())]
        chart = _chart(spec, None)
        chart.params = params or altair.Undefined
        return chart
    datasets, config = spec.pop("datasets"), spec.pop("config")
    return _chart(spec, partial(_stand_alone, datasets, config))


def _parameter(param: Spec) -> Any:
    kind = altair.TopLevelSelectionParameter if "select" in param else altair.VariableParameter
    return kind.from_dict(param, validate=False)


def _stand_alone(datasets: dict[str, Any], config: Spec, view: Spec) -> None:
    """Give a view its own data and look, and no name that could clash with another chart's."""
    view.pop("name", None)
    if "title" in view:
        view["title"] = {**config["title"], **view["title"]}
    if "data" in view:
        view["data"] = {"values": datasets.get(view["data"].get("name"), [])}
    for channel in view.get("encoding", {}).values():
        if (axis := channel.get("axis")) and "format" not in axis:
            axis["grid"] = False


def _chart(view: Spec, change: Callable[[Spec], None] | None) -> Any:
    if change:
        change(view)
    for key, kind in _COMPOUND.items():
        if key in view:
            if "encoding" in view:
                view["encoding"] = altair.SharedEncoding.from_dict(view["encoding"], validate=False)
            return kind(**{key: [_chart(part, change) for part in view.pop(key)]}, **view)
    return altair.Chart(view.pop("data"), altair.FacetedEncoding(**view.pop("encoding")), **view)
