"""The words around a figure: its title above, and its caption beneath."""

from hdgram.render.vega.datasets import Spec
from hdgram.scene.fonts import TEXT_SIZE
from hdgram.scene.layout.headings import CAPTION_SIZE, GAP, LEADING
from hdgram.scene.model import Figure, Scene


def headed(body: Spec, figure: Figure, scene: Scene, resolve: Spec) -> Spec:
    """A view has one title. So one with a caption too is set in a second, which has that.

    `resolve` keeps the view's own legends beside it there.
    """
    words, points = figure.headings, scene.font.points
    frame = {"frame": "bounds" if figure is scene.figure else "group", "offset": points(GAP)}
    if words.title or words.subtitle:
        size = words.size if words.title else TEXT_SIZE
        title: Spec = {"text": list(words.title or words.subtitle), **frame}
        title |= {"fontSize": points(size), "lineHeight": points(LEADING * size)}
        title["offset"] = points(GAP + words.lift)
        if not words.title:
            title |= {"color": scene.theme.quiet, "fontWeight": "normal"}
        elif words.subtitle:
            title["subtitle"] = list(words.subtitle)
        body = {"title": title | ({"dx": -points(words.outdent)} if words.outdent else {}), **body}
    if not words.caption:
        return body
    caption: Spec = {"text": list(words.caption), "orient": "bottom", **frame}
    caption |= {"fontSize": points(CAPTION_SIZE), "lineHeight": points(LEADING * CAPTION_SIZE)}
    if "title" in body:
        body = {"concat": [body], "columns": 1, "spacing": 0, **resolve}
    return {"title": caption | {"color": scene.theme.quiet, "fontWeight": "normal"}, **body}
