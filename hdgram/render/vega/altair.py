"""A chart as Altair's own objects, which its operators and methods can work on."""

from typing import Any

import altair

from hdgram.render.vega import Spec, to_vega_lite
from hdgram.scene.model import Scene

_COMPOUND: dict[str, Any] = {"concat": altair.ConcatChart, "layer": altair.LayerChart}


def to_altair(scene: Scene) -> Any:
    """Altair composes no chart that has a config. So a still, light chart goes without one."""
    spec = to_vega_lite(scene, as_csv=False)
    if "params" in spec or scene.theme.is_dark:
        return altair.Chart.from_dict(spec)
    datasets, config = spec.pop("datasets"), spec.pop("config")
    del spec["$schema"]
    return _chart(spec, datasets, config)


def _chart(spec: Spec, datasets: dict[str, Any], config: Spec) -> Any:
    spec.pop("name", None)  # it would clash with another chart's
    if "title" in spec:
        spec["title"] = {**config["title"], **spec["title"]}
    for key, kind in _COMPOUND.items():
        if key in spec:
            for axis in filter(None, (own["axis"] for own in spec.get("encoding", {}).values())):
                axis.update({} if "format" in axis else {"grid": False})
            parts = [_chart(part, datasets, config) for part in spec.pop(key)]
            if "encoding" in spec:
                spec["encoding"] = altair.SharedEncoding.from_dict(spec["encoding"], validate=False)
            return kind(**{key: parts}, **spec)
    data = {"values": datasets.get(spec.pop("data").get("name"), [])}
    return altair.Chart(data, altair.FacetedEncoding(**spec.pop("encoding")), **spec)
