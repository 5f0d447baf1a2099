"""A chart in words, for screen readers."""

from hdgram.scene.caption import sentence
from hdgram.scene.model import Figure, layers_in

_NOUNS = {
    "point": "points",
    "path": "lines",
    "rect": "cells",
    "polygon": "areas",
    "image": "pictures",
    "segment": "segments",
}


def alt_text(figure: Figure) -> str:
    """What kind of chart this is, what it plots, and what was done to the data."""
    first, *others = plots = list(figure.plots())
    marks = (layer.shape for layer in first.layers if not layer.guide)
    nouns = dict.fromkeys(_NOUNS[shape] for shape in marks if shape in _NOUNS)
    words = "An animated chart" if first.duration else "A chart"
    words += f" in {len(plots)} panels" if others else ""
    words += f" of {' and '.join(nouns) or 'data'}"
    if first.coordinates.x.title and first.coordinates.y.title:
        words += f", with {first.coordinates.y.title} against {first.coordinates.x.title}"
    layers = layers_in(figure)
    titles = {name: own.scale.title for each in layers for name, own in each.rows.channels.items()}
    words += "".join(f", {channel} by {title}" for channel, title in titles.items() if title)
    notes = " ".join(map(sentence, filter(None, figure.notes or first.notes)))
    return " ".join(filter(None, [figure.title and f"{figure.title}.", f"{words}.", notes]))
