"""Drive a chart's page in Chromium."""

import io

import numpy as np
from PIL import Image

_ITEMS = """(type) => {
  const found = [], [ox, oy] = view.origin();
  const box = document.querySelector("#chart .marks").getBoundingClientRect();
  const pad = view.padding(), left = box.left + ox + pad.left, top = box.top + oy + pad.top;
  const walk = (mark, x, y, plot) => mark.items.forEach((item) => {
    if (mark.marktype === "group") {
      const own = /^plot(\\d+)_group$/.exec(mark.name || "");
      item.items.forEach((child) =>
        walk(child, x + (item.x || 0), y + (item.y || 0), own ? +own[1] : plot));
    } else if (mark.marktype === type && mark.role === "mark" && !/^brush/.test(mark.name)) {
      found.push({x: x + item.x, y: y + item.y, fill: item.fill, text: item.text, plot,
                  opacity: item.fillOpacity, tooltip: item.tooltip});
    }
  });
  walk(view.scenegraph().root, left, top, 0);
  return found;
}"""


class Page:
    def __init__(self, context, path):
        self.page, self.problems = context.new_page(), []
        self.page.on(
            "console", lambda m: m.type in ("error", "warning") and self.problems.append(m.text)
        )
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on(
            "request", lambda r: r.url.startswith(("file:", "data:")) or self.problems.append(r.url)
        )
        self.page.goto(path.as_uri())
        self.page.wait_for_function("window.view !== undefined")

    def settle(self):
        self.page.evaluate(
            "async () => { await new Promise(requestAnimationFrame); await view.runAsync(); }"
        )

    def signal(self, name):
        return self.page.evaluate("(name) => view.signal(name)", name)

    def items(self, kind="symbol", plot=None):
        """Marks, with their positions in the window."""
        self.settle()
        return [item for item in self.page.evaluate(_ITEMS, kind) if plot in (None, item["plot"])]

    def positions(self, plot=None):
        return np.array([[item["x"], item["y"]] for item in self.items(plot=plot)])

    def picked(self, plot):
        return np.array([item["fill"] != "#bbbbbb" for item in self.items(plot=plot)])

    def pause(self):
        self.page.uncheck("input[name=playing]")

    def scrub(self, share):
        slider = self.page.locator("input[name=frame]")
        slider.fill(str(round(share * int(slider.get_attribute("max")))))
        self.settle()

    def drag(self, start, end):
        mouse = self.page.mouse
        mouse.move(*start)
        mouse.down()
        mouse.move(*end, steps=5)
        mouse.up()
        self.settle()

    def picture(self):
        self.settle()
        self.page.mouse.move(0, 0)
        return Image.open(io.BytesIO(self.page.locator("#chart .marks").screenshot())).convert(
            "RGB"
        )
