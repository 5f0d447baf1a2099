// What lies over the chart for a moment: a tooltip, a ring about a row, and a lasso.
import { element } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";

export class Overlay {
  constructor() {
    this.tooltip = element("div", { className: "hd-tooltip", hidden: true, role: "tooltip" });
    this.drawing = document.createElementNS(SVG, "svg");
    this.lasso = this.drawing.appendChild(document.createElementNS(SVG, "polygon"));
    this.rings = this.drawing.appendChild(document.createElementNS(SVG, "path"));
  }

  /** @param {Point[]} corners In the chart's pixels, as are the others. */
  outline(corners) {
    this.lasso.setAttribute("points", corners.join(" "));
  }

  /** @param {Point[]} centres */
  ring(centres) {
    const circles = centres.map(([x, y]) => `M${x - 6} ${y}a6 6 0 1 0 12 0a6 6 0 1 0-12 0`);
    this.rings.setAttribute("d", circles.join(""));
  }

  /**
   * @param {Point} at In the pixels of the screen, from the chart's corner.
   * @param {string[][]} lines Titles and values. With none, the tooltip goes.
   * @param {string | null} [src] A picture.
   */
  tell([x, y], lines, src) {
    const { tooltip } = this;
    tooltip.hidden = !lines.length;
    if (tooltip.hidden) return;
    const rows = lines.map(([title, value]) =>
      element("tr", {}, element("th", {}, title), element("td", {}, value))
    );
    tooltip.replaceChildren(
      src ? element("img", { src, alt: "" }) : "",
      element("table", {}, ...rows),
    );
    Object.assign(tooltip.style, { left: "0", top: "0" });
    const { left, top, width, height } = tooltip.getBoundingClientRect(),
      page = document.documentElement;
    const isLow = top + y + 14 + height > Math.min(page.clientHeight, innerHeight);
    const across = left + x + 14 + width > page.clientWidth ? x - 14 - width : x + 14;
    const down = isLow ? y - 14 - height : y + 14;
    Object.assign(tooltip.style, {
      left: `${Math.max(across, 2 - left)}px`,
      top: `${Math.max(down, 2 - top)}px`,
    });
  }
}
