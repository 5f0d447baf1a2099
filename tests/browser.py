"""Drive a chart's page in Chromium."""

import io
import json
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
from PIL import Image

from hdgram.render.page import library, script_json

_ITEMS = """([type, role]) => {
  const found = [], [ox, oy] = view.origin();
  const box = document.querySelector("#chart canvas").getBoundingClientRect();
  const pad = view.padding(), left = box.left + ox + pad.left, top = box.top + oy + pad.top;
  const walk = (mark, x, y, plot) => mark.items.forEach((item) => {
    if (mark.marktype === "group") {
      const own = /^plot(\\d+)_group$/.exec(mark.name || "");
      item.items.forEach((child) =>
        walk(child, x + (item.x || 0), y + (item.y || 0), own ? +own[1] : plot));
    } else if (mark.marktype === type && mark.role === role && !/^brush/.test(mark.name)) {
      found.push({x: x + item.x, y: y + item.y, fill: item.fill, text: item.text, plot,
                  opacity: item.fillOpacity, stroke: item.stroke, tooltip: item.tooltip});
    }
  });
  walk(view.scenegraph().root, left, top, 0);
  return found;
}"""


_PLAIN = """<link rel="icon" href="data:,"><div id="chart"></div><div style="height: 200vh"></div>
<script>%s</script><script>const spec = %s;
spec.$schema = "https://vega.github.io/schema/vega-lite/v6.json";
hdgram.vegaEmbed("#chart", spec, {renderer: "canvas"}).then((c) => window.chart = c);</script>"""
_VIEW = 'Object.defineProperty(window, "view", {get: () => window.chart?.view})'


def plain_page(chart, path):
    """The chart's JSON under vega-embed alone, as on someone's own site."""
    path.write_text(_PLAIN % (library(), script_json(json.loads(chart.to_json()))), "utf-8")
    return path


class Page:
    def __init__(self, context, path):
        self.page, self.problems = context.new_page(), []
        self.page.set_default_timeout(15_000)
        self.page.add_init_script(_VIEW)
        self.page.on(
            "console", lambda m: m.type in ("error", "warning") and self.problems.append(m.text)
        )
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on(
            "request",
            lambda r: r.url.startswith(("file:", "data:", "blob:")) or self.problems.append(r.url),
        )
        self.page.goto(path.as_uri())
        self.wait()

    def wait(self):
        self.page.wait_for_function("window.view !== undefined")
        self.page.evaluate("async () => { await chart.ready; }")
        self.is_plain = not self.page.evaluate("'plots' in chart")

    def settle(self):
        self.page.evaluate(
            "async () => { await new Promise(requestAnimationFrame); await view.runAsync(); }"
        )

    def signal(self, name):
        return self.page.evaluate("(name) => view.signal(name)", name)

    def items(self, kind="symbol", plot=None):
        """Marks, with their positions in the window."""
        self.settle()
        return [
            item
            for item in self.page.evaluate(_ITEMS, [kind, "mark"])
            if plot in (None, item["plot"])
        ]

    def positions(self, plot=None):
        return np.array([[item["x"], item["y"]] for item in self.items(plot=plot)])

    def picked(self, plot):
        return np.array([item["fill"] != "#bbbbbb" for item in self.items(plot=plot)])

    def pause(self):
        if self.is_plain:
            self.page.uncheck("input[name=playing]")
        elif self.page.is_visible("button:text-is('Pause')"):
            self.page.click("button:text-is('Pause')")

    def scrub(self, share):
        slider = self.page.locator("input[name=frame]")
        slider.fill(str(round(share * int(slider.get_attribute("max")))))
        self.settle()

    def drag(self, start, *stops, holding=None):
        mouse = self.page.mouse
        with self.holding(holding):
            mouse.move(*map(float, start))
            mouse.down()
            for stop in stops:
                mouse.move(*map(float, stop), steps=5)
            mouse.up()
        self.settle()

    @contextmanager
    def holding(self, key):
        if key:
            self.page.keyboard.down(key)
        yield
        if key:
            self.page.keyboard.up(key)

    def wheel(self, at, turns, holding="Control"):
        self.page.mouse.move(*at)
        with self.holding(holding):
            for _ in range(turns):
                self.page.mouse.wheel(0, -100 if holding else 100)
                self.settle()

    def touch(self, *fingers):
        """Each finger goes through its own points, and all move together."""
        session = self.page.context.new_cdp_session(self.page)
        paths = np.array(fingers, float).swapaxes(0, 1)
        between = [a + (b - a) * t for a, b in pairwise(paths) for t in np.linspace(0.2, 1, 5)]
        for number, points in enumerate([paths[0], *between]):
            touches = [{"x": x, "y": y, "id": i} for i, (x, y) in enumerate(points)]
            kind = "touchMove" if number else "touchStart"
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})
            self.settle()
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        self.settle()

    def legend_entry(self, label):
        self.settle()
        entries = self.page.evaluate(_ITEMS, ["text", "legend-label"])
        return next((item["x"] + 4, item["y"]) for item in entries if item["text"] == label)

    def box(self, plot=0):
        """In a page: a plot's top left corner in the window, and its size."""
        left, top, *size = self.page.evaluate(
            """(n) => { const {left, top} = chart.surface.getBoundingClientRect();
            const own = chart.plots[n].box;
            return [left + own.left, top + own.top, own.width, own.height]; }""",
            plot,
        )
        return np.array([left, top], float), np.array(size, float)

    def rows(self, plot=0):
        """In a page: where each of a plot's rows is in the window."""
        self.settle()
        places = self.page.evaluate(
            """(n) => { const plot = chart.currentPlots()[n], {x, y} = plot.place(plot.cloud);
            return [x, y].map((own) => [...own.subarray(0, plot.cloud.count)]); }""",
            plot,
        )
        return np.array(places, float).T + self.box(plot)[0]

    def selected(self):
        return self.page.evaluate(
            """() => { const ids = [];
            chart.selection.each(0, (cloud, row) => void ids.push(cloud.ids[row])); return ids; }"""
        )

    def tooltip(self):
        rows = self.page.locator(".hd-tooltip:visible tr").all_inner_texts()
        return dict(row.split("\t", 1) for row in rows)

    def picture(self):
        self.settle()
        self.page.mouse.move(0, 0)
        return Image.open(io.BytesIO(self.page.locator("#chart canvas").screenshot())).convert(
            "RGB"
        )
