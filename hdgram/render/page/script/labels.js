// The labels that have room at the current zoom.
/** @import { Plot } from "./plot.js" */

const LABEL_GAP = 5;

/** Rows for Vega's text marks. @param {LabelSpec} spec @param {Plot} plot @param {Rules} rules */
export function placeLabels(spec, plot, /** @type {any[]} */ blobs, rules) {
  const [us, vs] = spec.stops[0].map((column) => blobs[column]), texts = blobs[spec.texts];
  const { width, height } = plot.box, [[sx, ox], [sy, oy]] = plot.lines(), [cx, cy] = spec.centre;
  const row = (i, [dx, dy]) => {
    const [x, y] = [us[i] + cx, vs[i] + cy].map((at, j) => plot.spec.axes[j].isLog ? 10 ** at : at);
    return { x, y, dx, dy, text: texts[i] };
  };
  const visible = [];
  for (let i = 0; i < texts.length; i++) {
    const x = (us[i] + cx) * sx + ox, y = (vs[i] + cy) * sy + oy;
    if (x >= 0 && y >= 0 && x <= width && y <= height) visible.push(i);
  }
  // Those that the still shows come first, and try their old places first.
  const stride = Math.ceil(visible.length / rules.most_labels), known = spec.nudges.length;
  const tried = visible.filter((i, j) => i < known || (plot.isZoomed && j % stride === 0));
  const pen =
    /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
  pen.font = `${spec.size}px ${rules.font}`;
  const taken = [], rows = [], tall = spec.size / 2 + 0.5;
  for (const i of tried) {
    const x = (us[i] + cx) * sx + ox, y = (vs[i] + cy) * sy + oy;
    const covers = (across, down, wide) =>
      taken.some(([a, d, w]) => Math.abs(d - down) < 2 * tall && Math.abs(a - across) < w + wide);
    if (i >= known && covers(x, y, 0)) continue;
    const wide = pen.measureText(texts[i]).width / 2 + 1;
    const around = rules.sides.map(([a, b]) => [a * (wide + LABEL_GAP), -b * (tall + LABEL_GAP)]);
    const nudge = [...spec.nudges.slice(i, i + 1), ...around].find(([dx, dy]) =>
      x + dx >= wide && y + dy >= tall && x + dx <= width - wide && y + dy <= height - tall &&
      !covers(x + dx, y + dy, wide)
    );
    if (!nudge) continue;
    taken.push([x + nudge[0], y + nudge[1], wide]);
    rows.push(row(i, /** @type {Point} */ (nudge)));
  }
  return rows;
}
