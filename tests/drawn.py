"""Render a chart with Vega, and read back what it drew."""

import json
import re
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

import jsonschema
import jsonschema_rs
import numpy as np
import vl_convert

GREY = "#bbbbbb"
#: Names of hdgram's own options, values and columns, which mean nothing to a chart's reader.
PRIVATE_WORDS = re.compile(
    r"\b(?:dim\d+|isc\w*|shrink|dims|keys|n_neighbors|knn_recall|explained_variance|cohesion|sage"
    r"|tsne|pca|mds|umap|lda|pda|zscore|kmeans|gmm|braycurtis|jensenshannon|True|False|None)\b"
    r"|\w\(\)| · "
)


@cache
def _schema():
    """Vega-Lite's, whose references hold characters that a URI must escape."""

    def escaped(node):
        return node | {"$ref": quote(node["$ref"], "#/")} if "$ref" in node else node

    path = next(
        Path(find_spec("altair").origin).parent.glob("vegalite/v*/schema/vega-lite-schema.json")
    )
    return json.loads(path.read_bytes(), object_hook=escaped)


@cache
def _validator():
    return jsonschema_rs.Draft7Validator(_schema(), validate_formats=False)


class Drawn:
    """Validates the chart against the schema, then renders it with the oldest Vega-Lite."""

    def __init__(self, chart):
        self.json = chart.to_json()
        self.spec = json.loads(self.json)
        if not _validator().is_valid(self.spec):
            errors = jsonschema.Draft7Validator(_schema()).iter_errors(self.spec)
            error = jsonschema.exceptions.best_match(errors)  # far slower, but it finds the place
            raise AssertionError(f"{list(error.absolute_path)}: {error.message[-300:]}")

    @cached_property
    def svg(self):
        return ElementTree.fromstring(vl_convert.vegalite_to_svg(self.json, vl_version="5.8"))

    @cached_property
    def graph(self):
        return vl_convert.vegalite_to_scenegraph(self.json, vl_version="5.8")["scenegraph"]

    @cached_property
    def _marks(self):
        def walk(mark):
            yield mark
            for group in mark["items"] if mark["marktype"] == "group" else ():
                for child in group.get("items", ()):
                    yield from walk(child)

        return list(walk(self.graph))

    def count(self, kind="symbol"):
        """How many marks of a kind the SVG holds."""
        groups = (
            g for g in self.svg.iter() if g.get("class", "").startswith(f"mark-{kind} role-mark")
        )
        return sum(len(group) for group in groups)

    def items(self, kind="symbol", role="mark"):
        marks = (m for m in self._marks if m["marktype"] == kind and m.get("role") == role)
        return [item for mark in marks for item in mark["items"]]

    def spoken(self):
        """What each point tells a screen reader, which is also its tooltip."""
        labels = (
            e.get("aria-label") for e in self.svg.iter() if e.get("aria-roledescription") == "point"
        )
        return [dict(part.split(": ", 1) for part in label.split("; ")) for label in labels]

    def positions(self):
        return np.array([[item["x"], item["y"]] for item in self.items()], float)

    def fills(self):
        return [item["fill"] for item in self.items()]

    def texts(self, role=None):
        groups = (
            g for g in self.svg.iter() if f"mark-text role-{role or ''}" in g.get("class", "")
        )
        return [
            " ".join(text.itertext()).replace("\u200b", "") for group in groups for text in group
        ]

    @property
    def legend(self):
        return self.texts("legend-label")

    @property
    def subtitle(self):
        return _captions(self.spec)


def caption(chart):
    """The account of what was done, for the whole chart and for each panel, without rendering."""
    return _captions(json.loads(chart.to_json()))


def captions(view):
    """The lines of each caption in a Vega-Lite spec."""
    if (title := view.get("title", {})).get("orient") == "bottom":
        yield title["text"]
    for part in view.get("concat", ()):
        yield from captions(part)


def _captions(view):
    return " ".join(line for lines in captions(view) for line in lines).replace("\u200b", "")
