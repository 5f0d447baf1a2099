"""One layer of a scene as Vega-Lite: which rows show, where they fall, and how they look."""

from typing import Any, cast

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.render.vega.brush import Links, position_fields
from hdgram.render.vega.datasets import Spec
from hdgram.render.vega.formula import Formula, datum, point_of, spelled
from hdgram.render.vega.guides import channel
from hdgram.render.vega.hover import hover
from hdgram.render.vega.navigation import isolable
from hdgram.render.vega.projection import Projection
from hdgram.render.vega.summary import summary_specs
from hdgram.scene.coords.systems import Value
from hdgram.scene.model import CELLS, ISOLATED, MEMBERS, UNPICKED, Layer, Scene
from hdgram.scene.pose import ELLIPSE_VERTICES, Timing, ellipse_vertex, posed, shadow_terms
from hdgram.scene.text import UNSEEN

VEGA_CHANNELS = {
    "color": "color",
    "fill": "fill",
    "size": "size",
    "shape": "shape",
    "opacity": "opacity",
    "dash": "strokeDash",
}


class LayerWriter:
    def __init__(self, layer: Layer, projection: Projection, links: Links, scene: Scene) -> None:
        self.layer, self.projection, self.scene, self.theme = layer, projection, scene, scene.theme
        self.rows, self.plot = layer.rows, projection.plot
        self.links, self.fields = links, links.fields(layer)
        self.transform, self.picked = links.picked(layer, self.fields)
        self.encoding: Spec = {}
        #: What multiplies a mark's opacity and its size, and the order to paint in.
        self.fade: Value = 1
        self.growth: Value = 1
        #: What dims a mark that the reader has passed over.
        self.focus: Value = 1
        self.nearness: Formula | None = None

    def specs(self, *, follows: bool) -> list[Spec]:
        """If the layer `follows`, it has another's colours and no legend of its own for them."""
        if self.layer.summary is not None:
            return summary_specs(self.layer, self.layer.summary, self.links, self.scene)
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
        if self.layer.tag not in ("", MEMBERS):
            base["name"] = f"{self.layer.tag}{self.projection.number}"
        return [{**base, "mark": mark, "encoding": encoding} for mark, encoding in self._marks()]

    def _mirrored(self, color: Spec) -> Spec:
        """The same colours from negated values, since Vega-Lite merges legends of one domain."""
        field = self._field(-datum(color["field"]))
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

    def _field(self, value: Value) -> str:
        """The name of a field that holds the value."""
        name = spelled(value).removeprefix("datum.")
        if not name.isidentifier():
            name = f"v{len(self.transform)}"
            self.transform.append({"calculate": spelled(value), "as": name})
        return name

    def _named(self, value: Value) -> Formula:
        return datum(self._field(value))

    def _ends(self) -> tuple[Array, Array | None]:
        """Each mark's position and, if it has one, its far end. A path's is its next vertex."""
        rows, fields = self.rows, self.fields
        start = position_fields(fields, rows.at, self.plot)
        end = [] if rows.to is None else position_fields(fields, rows.to, self.plot)
        if fields.picks is not None:
            self.transform.insert(0, {"filter": f"isValid(datum.{start[0]})"})
        if (
            rows.path is not None
            and len(rows)
            and (self.layer.is_segmented or self.layer.role == "head")
        ):
            moving = dict.fromkeys([*start, *([] if rows.tick is None else [fields.of(rows.tick)])])
            leads = [{"op": "lead", "field": name, "as": f"next_{name}"} for name in moving]
            self.transform.append({"window": leads, "groupby": [fields.of(rows.path)]})
            end = [f"next_{name}" for name in start]
            if self.layer.is_segmented:
                self.transform.append({"filter": f"isValid(datum.{end[0]})"})
        return point_of(start), point_of(end) if end else None

    def _in_time(self, start: Array, end: Array | None) -> tuple[Array, Array | None]:
        """Keep the rows that show now, and move those that are between two ticks."""
        rows, layer, projection, motion = self.rows, self.layer, self.projection, self.plot.motion
        if rows.frame is not None:
            self.transform.append(
                {"filter": f"datum.{self.fields.of(rows.frame)} == {projection.frame}"}
            )
        if layer.role is None or rows.tick is None or motion is None:
            return start, end
        following = datum(f"next_{(tick := self.fields.of(rows.tick))}")
        goes_on = Formula(f"isValid({following})")
        timing = Timing(
            motion, Formula(projection.now), projection.whole, datum(tick), goes_on, following
        )
        self.transform.append({"filter": str(timing.shows(layer))})
        self.fade = timing.fade(layer)
        return timing.ends(layer, self.plot.coordinates, start, end, self._named)

    def _place(self, start: Array, end: Array | None) -> None:
        layer, basis = self.layer, self.projection.entries()
        pose = posed(layer, self.plot.coordinates, basis, start, end, self._named)
        self.fade, self.growth, self.nearness = self.fade * pose.fade, pose.growth, pose.nearness
        if layer.shade is not None:
            field = self._field(pose.shade)
            legend = self.plot.legends.get(layer.shade)
            self.encoding["color"] = channel(
                layer.shade, field, self.scene, legend, with_color=False
            )
        is_outlined = layer.shape == "ellipsoid" and len(self.rows)
        places = self._outline(*pose.places) if is_outlined else pose.places
        for name, place in zip(("x", "y", "x2", "y2"), places, strict=False):
            self.encoding[name] = {"field": self._field(place)}

    def _outline(self, *places: Formula) -> tuple[Value, ...]:
        """From a row for each semi-axis, one for each vertex of the shadow."""
        assert self.rows.path is not None
        terms = {"u": places[0], "v": places[1], **shadow_terms(*places)}
        totals = [
            {"op": "mean" if name in ("u", "v") else "sum", "field": self._field(term), "as": name}
            for name, term in terms.items()
        ]
        keys = [
            self.fields.of(self.rows.path),
            *map(self.fields.encoded, self.layer.channels.values()),
        ]
        self.transform += [
            {"aggregate": totals, "groupby": list(dict.fromkeys(keys))},
            {"calculate": f"sequence(0, {ELLIPSE_VERTICES})", "as": "corner"},
            {"flatten": ["corner"]},
        ]
        return ellipse_vertex(datum("corner"), *map(datum, terms))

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
                scale, field, self.scene, self.plot.legends.get(scale), with_color=with_color
            )
            if scale.labels is None and np.isnan(encoded.values).any():
                spec["condition"] = [{"test": f"!isValid(datum.{field})", "value": scale.missing}]
            self.encoding[VEGA_CHANNELS[name]] = spec
        if self.layer.tag == CELLS:
            cell = f"cell{self.projection.number}"
            fields = position_fields(self.fields, self.rows.at, self.plot)
            same = " && ".join(f"datum.{name} === {cell}.{name}[0]" for name in fields)
            chosen = {"test": f"{cell}.{fields[0]} && {same}", "value": self.theme.mark}
            self.encoding["color"]["condition"] = [chosen]
        if self.picked:
            passed_over = ~self._named(Formula(self.picked))
            tint = self.encoding.setdefault("color", {"value": self.layer.color or self.theme.ink})
            tint["condition"] = [
                {"test": str(passed_over), "value": self.theme.grey},
                *tint.get("condition", []),
            ]
            self.focus = np.where(passed_over, UNPICKED, 1)
        if (
            (legend := isolable(self.layer))
            and color
            and (test := self.links.isolated(legend, self.fields.encoded(color)))
        ):
            self.focus = self.focus * np.where(cast(Any, Formula(test, 0)), 1, ISOLATED)

    def _marks(self) -> list[tuple[Spec, Spec]]:
        layer, rows, encoding = self.layer, self.rows, self.encoding
        mark: Spec = {"opacity": layer.opacity, "invalid": None, "aria": False}
        if layer.shape != "image":
            mark["color"] = layer.color or self.theme.ink
        if self.plot.is_clipped:
            mark["clip"] = True
        if isinstance(fade := self.fade * self.focus, Formula):
            mark["fillOpacity"] = mark["strokeOpacity"] = {"expr": str(fade)}
        mark |= hover(layer, self.fields, self.projection)
        if rows.link is not None:
            encoding["href"] = {"field": self.fields.of(rows.link), "type": "nominal"}
        if (
            layer.shape in ("path", "polygon", "ellipsoid")
            and not layer.is_segmented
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
        if self.nearness is not None:
            self.encoding["order"] = {"field": self._field(self.nearness), "type": "quantitative"}
        if isinstance(self.growth, Formula):
            mark["size"] = {"expr": str(layer.size * self.growth)}
        return [(mark, self.encoding)]

    def _segment(self, mark: Spec) -> list[tuple[Spec, Spec]]:
        layer = self.layer
        # Round caps mend the joints, but show as beads where a faint line overlaps itself.
        is_solid = layer.opacity >= 0.9 and not (
            isinstance(self.fade, Formula) or layer.dash or "strokeDash" in self.encoding
        )
        mark |= {
            "type": "rule",
            "strokeWidth": layer.size,
            "strokeCap": "round" if is_solid else "butt",
        }
        return self._dashed(mark)

    def _dashed(self, mark: Spec) -> list[tuple[Spec, Spec]]:
        dash = {"strokeDash": list(self.layer.dash)} if self.layer.dash else {}
        return [(mark | dash, self.encoding)]

    def _path(self, mark: Spec) -> list[tuple[Spec, Spec]]:
        if self.layer.is_segmented:
            return self._segment(mark)
        mark |= {
            "type": "line",
            "strokeWidth": self.layer.size,
            "strokeJoin": "round",
            "order": False,
        }
        return self._dashed(mark)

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
        if self.rows.nudge is not None and len(self.rows):
            dx, dy = ({"expr": f"datum.{self.fields.of(own)}"} for own in self.rows.nudge.T)
            mark |= {"dx": dx, "dy": dy}
        if layer.pinned and len(self.rows):
            x, y = self.plot.coordinates.pixels(self.rows.at, self.plot.width, self.plot.height)[0]
            mark |= {"dx": round(x - self.plot.width), "dy": round(self.plot.height - y)}
            encoding |= {"x": {"value": "width"}, "y": {"value": 0}}
        if self.rows.text is not None:
            # An empty cell is null, which Vega spells out.
            words = self.rows.text.replace("", UNSEEN)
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
            "strokeWidth": self.scene.font.points(3),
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
