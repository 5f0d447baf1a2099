"""The HTML of the site's first page and of each example's."""

import re
from dataclasses import dataclass
from html import escape
from pathlib import Path

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from hdgram.gallery import GalleryEntry, grouped
from hdgram.render.page import document, embedded, script_json
from hdgram.render.page.payload import as_payload
from hdgram.scene.model import Scene

_LIBRARY = '<script src="hdgram.js"></script>'
_CODE, _AS_CODE = re.compile("`(.+?)`"), r"<code>\1</code>"
_DOWNLOADS = {"py": "script", "hd.json": "spec file", "json": "Vega-Lite", "png": "PNG"}
_PITCH = """<h1>See what is in a table with many columns</h1>
<p>hdgram is a Python grammar of graphics for high-dimensional data. One short chain maps your
cells, texts, surveys or recordings, names the clusters, and says how far to trust the picture.
It gives a figure for a paper, or one page that a colleague can explore offline.</p>
<pre>from hdgram import hd
hd("data.csv").reduce("tsne").show()</pre>
<p>From a clone, with Python 3.14 or later:</p>
<pre>python -m pip install . &amp;&amp; hdgram demo</pre>"""
# Unlike an example's page, this one is long, so the keys that scroll it are not the chart's.
_HEADLINE = """<figure><div id="chart"></div>
<figcaption>This chart is live: pause it, or point at a row.
<a href="{name}.html">See its script</a></figcaption></figure>
{library}
<script>
window.chart = new hdgram.Explorer(document.getElementById("chart"));
chart.show({payload});
</script>"""
_NOT_BUILT = """<img src="{name}.webp" alt="{title}">
<p class="quiet">This is only a picture. The live chart needs a download or an extra, which was not
at hand when the site was built.</p>"""


@dataclass(frozen=True)
class Pages:
    entries: list[GalleryEntry]
    has_manual: bool

    def index(self, headline: tuple[GalleryEntry, Scene] | None) -> str:
        groups, live = grouped(self.entries), ""
        if headline:
            name, payload = headline[0].name, script_json(as_payload(headline[1]))
            live = _HEADLINE.format(name=name, library=_LIBRARY, payload=payload)
        start = '<a class="button" href="manual/tutorial.html">Take the ten-minute tutorial</a>'
        questions = "".join(f'<a href="#{group.anchor}">{group.question}</a>' for group in groups)
        parts = [
            f'<div class="hero"><div>{_PITCH}{start if self.has_manual else ""}</div>{live}</div>',
            f'<nav id="gallery" class="questions" aria-label="Questions">{questions}</nav>',
        ]
        for group, entries in groups.items():
            parts += [
                f'<h2 id="{group.anchor}">{group.question}</h2>',
                f'<p class="quiet">{group.summary}</p>',
                f'<div class="cards">{"".join(map(_card, entries))}</div>',
            ]
        return self._page("hdgram: a grammar of graphics for high-dimensional data", parts)

    def example(self, entry: GalleryEntry, scene: Scene | None) -> str:
        name, title, place = entry.name, escape(entry.title), self.entries.index(entry)
        downloads = " · ".join(
            f'<a href="{name}.{suffix}" download>{kind}</a>'
            for suffix, kind in _DOWNLOADS.items()
            if scene or suffix == "py"
        )
        beside = {"prev": self.entries[:place][-1:], "next": self.entries[place + 1 :][:1]}
        neighbors = "".join(
            f'<a rel="{side}" href="{other.name}.html">{escape(other.title)}</a>'
            for side, others in beside.items()
            for other in others
        )
        parts = [
            f'<a href="index.html#{entry.group.anchor}">{entry.group.question}</a>',
            f"<h1>{title}</h1>",
            f"<p>{_CODE.sub(_AS_CODE, escape(entry.story))}</p>",
            embedded(scene, _LIBRARY) if scene else _NOT_BUILT.format(name=name, title=title),
            highlight(entry.code, PythonLexer(), HtmlFormatter()),
            f"<p>Download: {downloads}</p>",
            f'<nav class="neighbors" aria-label="Other examples">{neighbors}</nav>',
        ]
        return self._page(f"{entry.title} · hdgram", parts)

    def _page(self, title: str, parts: list[str]) -> str:
        links = {"Gallery": "index.html#gallery"}
        if self.has_manual:
            links |= {"Manual": "manual/index.html", "Reference": "manual/reference.html"}
        menu = "".join(f'<a href="{target}">{label}</a>' for label, target in links.items())
        header = f'<header class="top"><a href="index.html">hdgram</a><nav>{menu}</nav></header>'
        style = Path(__file__).with_name("site.css").read_text(encoding="utf-8")
        return document(title, style, "\n".join([header, "<main>", *parts, "</main>"]))


def _card(entry: GalleryEntry) -> str:
    picture = f'<img src="{entry.name}.webp" alt="" width="420" height="300" loading="lazy">'
    return f'<a href="{entry.name}.html">{picture}{escape(entry.title)}</a>'
