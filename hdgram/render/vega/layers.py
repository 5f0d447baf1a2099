"""One layer of a scene as Vega-Lite: which rows show, where they fall, and how they look."""

import json
from typing import Any

import numpy as np

from hdgram.render.vega.brush import Links, position_fields
from hdgram.render.vega.guides import channel
from hdgram.render.vega.hover import hover
from hdgram.render.vega.projection import Projection
from hdgram.render.vega.summary import summary_spec
from hdgram.scene.coords.systems import DEPTH_FADE, DEPTH_SIZE
from hdgram.scene.model import CELLS, ELLIPSE_VERTICES, MEMBERS, UNPICKED, Layer
from hdgram.scene.scales.scale import Scale
from hdgram.scene.scales.themes import Theme
from hdgram.scene.text import UNSEEN

Spec = dict[str, Any]

VEGA_CHANNELS = {
    "color": "color",
    "fill": "fill",
    "size": "size",
    "shape": "shape",
    "opacity": "opacity",
    "dash": "strokeDash",
}


class LayerWriter:
    def __init__(
        self, layer: Layer, projection: Projection, links: Links, theme: Theme, muted: set[Scale]
    ) -> None:
        self.layer, self.projection, self.theme, self.muted = layer, projection, theme, muted
        self.rows, self.plot = layer.rows, projection.plot
        self.links, self.fields = links, links.fields(layer)
        self.transform, self.picked = links.picked(layer, self.fields)
        self.is_segmented = layer.is_segmented if len(self.rows) else False
        self.encoding: Spec = {}
        #: Expressions that multiply a mark's opacity.
        self.fades: list[str] = []
        self.nearness: str | None = None

    def specs(self, *, follows: bool) -> list[Spec]:
        """If the layer `follows`, it has another's colours and no legend of its own for them."""
        if self.layer.summary is not None:
            return [summary_spec(self.layer, self.layer.summary, self.links)]
        start, end = self._ends()
        self._follow_clicks()
        if len(self.rows):
            start, end = self._in_time(start, end)
        self._place(start, end)
        self._encode_channels()
        if follows:
            self.encoding["stroke"] = self._mirrored(self.encoding.pop("color"))
        base: Spec = {
            "data": self.fields.dataset.reference,
            **({"transform": self.transform} if self.transform else {}),
        }
        if self.layer.tag:
            base["name"] = f"{self.layer.tag}{self.projection.number}"
        return [{**base, "mark": mark, "encoding": encoding} for mark, encoding in self._marks()]

    def _mirrored(self, color: Spec) -> Spec:
        """The same colours from negated values, since Vega-Lite merges legends of one domain."""
        field = self._calculated(f"-datum.{color['field']}").removeprefix("datum.")
        domain = [-end for end in color["scale"]["domain"]]
        scale = {**color["scale"], "domain": domain}
        return {**color, "field": field, "scale": scale, "legend": None}

    def _follow_clicks(self) -> None:
        tag, chosen = self.layer.tag, f"factor{self.projection.number}"
        if tag and self.rows.feature is not None:
            self.transform.append(
                {"calculate": f"datum.{self.fields.of(self.rows.feature)}", "as": "owner"}
            )
        if tag == MEMBERS:
            self.transform.append(
                {"filter": f"{chosen}.owner && {chosen}.owner[0] === datum.owner"}
            )

    def _calculated(self, expression: str) -> str:
        """A field that holds the expression's value."""
        name = expression.removeprefix("datum.")
        if not name.isidentifier():
            name = f"v{len(self.transform)}"
            self.transform.append({"calculate": expression, "as": name})
        return f"datum.{name}"

    def _ends(self) -> tuple[list[str], list[str]]:
        """Each mark's position and, if it has one, its far end. A path's is its next vertex."""
        rows, fields = self.rows, self.fields
        start = position_fields(fields, rows.at, self.plot)
        end = [] if rows.to is None else position_fields(fields, rows.to, self.plot)
        if fields.picks is not None:
            self.transform.insert(0, {"filter": f"isValid(datum.{start[0]})"})
        if rows.path is not None and len(rows) and (self.is_segmented or self.layer.role == "head"):
            moving = dict.fromkeys([*start, *([] if rows.tick is None else [fields.of(rows.tick)])])
            leads = [{"op": "lead", "field": name, "as": f"next_{name}"} for name in moving]
            self.transform.append({"window": leads, "groupby": [fields.of(rows.path)]})
            end = [f"next_{name}" for name in start]
            if self.is_segmented:
                self.transform.append({"filter": f"isValid(datum.{end[0]})"})
        return [f"datum.{name}" for name in start], [f"datum.{name}" for name in end]

    def _in_time(self, start: list[str], end: list[str]) -> tuple[list[str], list[str]]:
        """Keep the rows that show now, and move those that are between two ticks."""
        rows, role, projection = self.rows, self.layer.role, self.projection
        if rows.frame is not None:
            self.transform.append(
                {"filter": f"datum.{self.fields.of(rows.frame)} == {projection.frame}"}
            )
        if role is None or rows.tick is None or self.plot.motion is None:
            return start, end
        tick, now, whole = self.fields.of(rows.tick), projection.now, projection.whole
        this, following, tail = f"datum.{tick}", f"datum.next_{tick}", self.plot.motion.tail
        until = f"(isValid({following}) ? {following} : {this} + 1)"
        shown = {
            "still": whole,
            "instant": f"{whole} ? {json.dumps(not self.layer.guide)} : {this} == floor({now})",
            "head": f"{whole} ? !isValid({following}) : {this} <= {now} && {now} < {until}",
            "tail": f"!{whole} && {this} < {now} && {following} > {now} - {tail}",
            "trail": f"!{whole} && {this} < {now}",
        }
        self.transform.append({"filter": shown[role]})
        if role == "tail":
            self.fades.append(f"(1 - ({now} - min({following}, {now})) / {tail})")
        if not end:
            return start, end
        share = self._calculated(
            f"isValid({following}) ? min(({now} - {this}) / ({following} - {this}), 1) : 0"
        )
        axes = (self.plot.coordinates.x, self.plot.coordinates.y, self.plot.coordinates.x)
        here = [
            f"({a} * pow({b} / {a}, {share}))"
            if axis.kind == "log"
            else f"({a} + ({b} - {a}) * {share})"
            for a, b, axis in zip(start, end, axes, strict=False)
        ]
        return (here, []) if role == "head" else (start, here)

    def _on_page(self, point: list[str]) -> tuple[str, str]:
        layer, projection = self.layer, self.projection
        u, v = map(self._calculated, point[:2] if layer.flat else projection.page(point))
        if not (layer.flat or layer.guide) and (stretch := projection.sage(u, v)):
            stretch = self._calculated(stretch)
            u, v = (self._calculated(f"{value} * {stretch}") for value in (u, v))
        return u, v

    def _place(self, start: list[str], end: list[str]) -> None:
        layer, projection = self.layer, self.projection
        if layer.shade is not None:
            field = self._calculated(projection.along(start, 0)).removeprefix("datum.")
            self.encoding["color"] = channel(
                layer.shade, field, self.theme, legend=False, with_color=False
            )
        if layer.rung is not None:
            places = [
                self._calculated(expression)
                for j in (layer.rung, layer.rung + 1)
                for expression in (str(j), projection.along(start, j))
            ]
        else:
            places = [*self._on_page(start), *(self._on_page(end) if end else ())]
        if not (layer.flat or layer.guide) and layer.shape == "point":
            self.nearness = (near := projection.nearness(start)) and self._calculated(near)
            self.fades += [f"(1 - {DEPTH_FADE} * (1 - {self.nearness}))"] if self.nearness else []
            self.fades += [inside] if (inside := projection.slice_opacity(start)) else []
        if layer.clearing:
            self.fades.append(f"clamp(hypot({', '.join(places)}) / {layer.clearing} - 1, 0, 1)")
        if layer.shape == "ellipsoid" and len(self.rows):
            places = self._outline(*places)
        for name, place in zip(("x", "y", "x2", "y2"), places, strict=False):
            self.encoding[name] = {"field": place.removeprefix("datum.")}

    def _outline(self, u: str, v: str, tip_u: str, tip_v: str) -> list[str]:
        """Sum the projected semi-axes into the shadow's covariance, and trace its ellipse."""
        assert self.rows.path is not None
        du, dv = f"({tip_u} - {u})", f"({tip_v} - {v})"
        sums = {
            name: self._calculated(product).removeprefix("datum.")
            for name, product in (
                ("uu", f"{du} * {du}"),
                ("uv", f"{du} * {dv}"),
                ("vv", f"{dv} * {dv}"),
            )
        }
        keys = [
            self.fields.of(self.rows.path),
            *map(self.fields.encoded, self.layer.channels.values()),
        ]
        totals = [{"op": "sum", "field": field, "as": name} for name, field in sums.items()]
        totals += [
            {"op": "mean", "field": f.removeprefix("datum."), "as": n}
            for n, f in (("u", u), ("v", v))
        ]
        self.transform += [
            {"aggregate": totals, "groupby": list(dict.fromkeys(keys))},
            {"calculate": f"sequence(0, {ELLIPSE_VERTICES})", "as": "corner"},
            {"flatten": ["corner"]},
        ]
        angle, wide = f"datum.corner * 2 * PI / {ELLIPSE_VERTICES}", "sqrt(datum.uu + 1e-300)"
        lean = f"datum.uv / {wide}"
        tall = f"sqrt(max(datum.vv - pow({lean}, 2), 0))"
        return [
            self._calculated(f"datum.u + {wide} * cos({angle})"),
            self._calculated(f"datum.v + {lean} * cos({angle}) + {tall} * sin({angle})"),
        ]

    def _encode_channels(self) -> None:
        channels = self.layer.channels
        color = channels.get("color")
        for name, encoded in channels.items():
            scale, field = encoded.scale, self.fields.encoded(encoded)
            with_color = (
                color is not None
                and self.fields.encoded(color) == field
                and color.scale.title == scale.title
            )
            spec = channel(
                scale, field, self.theme, legend=scale not in self.muted, with_color=with_color
            )
            if scale.labels is None and np.isnan(encoded.values).any():
                spec["condition"] = [{"test": f"!isValid(datum.{field})", "value": scale.missing}]
            self.encoding[VEGA_CHANNELS[name]] = spec
        if self.layer.tag == CELLS:
            chosen = {
                "param": f"cell{self.projection.number}",
                "empty": False,
                "value": self.theme.mark,
            }
            self.encoding["color"]["condition"] = [chosen]
        if self.picked:
            passed_over = f"!{self._calculated(self.picked)}"
            tint = self.encoding.setdefault("color", {"value": self.layer.color or self.theme.ink})
            tint["condition"] = [
                {"test": passed_over, "value": self.theme.grey},
                *tint.get("condition", []),
            ]
            self.fades.append(f"({passed_over} ? {UNPICKED} : 1)")

    def _marks(self) -> list[tuple[Spec, Spec]]:
        layer, rows, encoding = self.layer, self.rows, self.encoding
        mark: Spec = {"opacity": layer.opacity, "invalid": None, "aria": False}
        if layer.shape != "image":
            mark["color"] = layer.color or self.theme.ink
        if self.plot.is_clipped:
            mark["clip"] = True
        if self.fades:
            mark["fillOpacity"] = mark["strokeOpacity"] = {"expr": " * ".join(self.fades)}
        mark |= hover(layer, self.fields, self.projection, is_segmented=self.is_segmented)
        if rows.link is not None:
            encoding["href"] = {"field": self.fields.of(rows.link), "type": "nominal"}
        if (
            layer.shape in ("path", "polygon", "ellipsoid")
            and not self.is_segmented
            and rows.path is not None
        ):
            encoding["detail"] = {"field": self.fields.of(rows.path), "type": "nominal"}
        return getattr(self, f"_{layer.shape}")(mark)

    def _point(self, mark: Spec) -> list[tuple[Spec, Spec]]:
        layer = self.layer
        mark |= {
            "type": "point",
            "filled": True,
            "shape": layer.symbol,
            "size": layer.size,
            "strokeWidth": 0,
        }
        if layer.halo:
            mark |= {"stroke": self.theme.page, "strokeWidth": 0.5}
        if self.nearness:
            self.encoding["order"] = {
                "field": self.nearness.removeprefix("datum."),
                "type": "quantitative",
            }
            if "size" not in self.encoding:
                mark["size"] = {"expr": f"{layer.size} * (1 + {DEPTH_SIZE} * {self.nearness})"}
        return [(mark, self.encoding)]

    def _segment(self, mark: Spec) -> list[tuple[Spec, Spec]]:
        layer = self.layer
        # Round caps mend the joints, but show as beads where a faint line overlaps itself.
        is_solid = layer.opacity >= 0.9 and not (
            self.fades or layer.dash or "strokeDash" in self.encoding
        )
        mark |= {
            "type": "rule",
            "strokeWidth": layer.size,
            "strokeCap": "round" if is_solid else "butt",
        }
        return [({**mark, "strokeDash": list(layer.dash)} if layer.dash else mark, self.encoding)]

    def _path(self, mark: Spec) -> list[tuple[Spec, Spec]]:
        if self.is_segmented:
            return self._segment(mark)
        mark |= {
            "type": "line",
            "strokeWidth": self.layer.size,
            "strokeJoin": "round",
            "order": False,
        }
        return [
            (
                {**mark, "strokeDash": list(self.layer.dash)} if self.layer.dash else mark,
                self.encoding,
            )
        ]

    def _polygon(self, mark: Spec) -> list[tuple[Spec, Spec]]:
        mark |= {
            "type": "line",
            "interpolate": "linear-closed",
            "order": False,
            "strokeJoin": "round",
        }
        rim = {**mark, "opacity": 0.9, "strokeWidth": self.layer.size}
        fill = ({**mark, "filled": True, "strokeWidth": 0}, self.encoding)
        return [fill, (rim, self.encoding)] if self.layer.size else [fill]

    _ellipsoid = _polygon

    def _rect(self, mark: Spec) -> list[tuple[Spec, Spec]]:
        return [({**mark, "type": "rect"}, self.encoding)]

    def _text(self, mark: Spec) -> list[tuple[Spec, Spec]]:
        layer = self.layer
        mark |= {"type": "text", "fontSize": layer.size, "align": layer.align, "baseline": "middle"}
        mark |= {"dx": layer.nudge[0], "dy": layer.nudge[1]}
        encoding = self.encoding
        if self.rows.text is not None:
            words = self.rows.text.replace(
                "", UNSEEN
            )  # an empty cell is null, which Vega spells out
            encoding["text"] = {"field": self.fields.of(words), "type": "nominal"}
        if self.rows.feature is not None and layer.direction is not None:
            mark["text"] = {
                "expr": self.projection.loading(self.fields.of(self.rows.feature), layer.direction)
            }
        page = self.plot.ground or self.theme.page
        halo = {
            **mark,
            "color": page,
            "stroke": page,
            "strokeWidth": 3,
            "strokeJoin": "round",
            "opacity": 0.8,
        }
        plain = {name: spec for name, spec in encoding.items() if name != "color"}
        return [(halo, plain), (mark, encoding)] if layer.halo else [(mark, encoding)]

    def _image(self, mark: Spec) -> list[tuple[Spec, Spec]]:
        fills_box = self.rows.to is not None
        mark |= {"type": "image", "aspect": not fills_box}
        mark |= (
            {"smooth": False}
            if fills_box
            else {"width": self.layer.size, "height": self.layer.size}
        )
        if self.rows.text is not None:
            self.encoding["url"] = {"field": self.fields.of(self.rows.text), "type": "nominal"}
        return [(mark, self.encoding)]
