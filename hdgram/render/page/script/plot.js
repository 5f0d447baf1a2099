// A plot on the page: its box, what its axes span, and the rows at a place in it.
/** @import { Cloud } from "./cloud.js" */

const MOST_ZOOM = 1e6;
/** Among up to so many rows, an outline is followed to half a pixel. */
const FINE_ROWS = 300_000;

export class Plot {
  /**
   * @param {PlotSpec} spec
   * @param {Cloud[]} clouds
   * @param {Map<number, Point>} zoomed The domain of each axis that the reader has moved.
   */
  constructor(spec, clouds, zoomed) {
    this.spec = spec;
    this.zoomed = zoomed;
    this.cloud = spec.cloud === undefined ? undefined : clouds[spec.cloud];
    /** @type {Box} In the chart's pixels. */
    this.box = { left: 0, top: 0, width: 1, height: 1 };
    /** @type {number[][] | undefined} */
    this.basis = undefined;
    this.now = 0;
  }

  get zooms() {
    return this.spec.axes.some(({ key }) => key !== null);
  }

  get isZoomed() {
    return this.spec.axes.some(({ key }) => key !== null && this.zoomed.has(key));
  }

  domains() {
    return this.spec.axes.map(({ key, domain }) => this.zoomed.get(key ?? -1) ?? domain);
  }

  /** @returns {Point[]} For each axis, the slope and intercept that give pixels. */
  lines() {
    const [[left, right], [bottom, top]] = this.domains();
    const across = this.box.width / (right - left), down = this.box.height / (bottom - top);
    return [[across, -left * across], [down, -top * down]];
  }

  /** From the chart's pixels to the plot's. @param {Point} at @returns {Point} */
  local([x, y]) {
    return [x - this.box.left, y - this.box.top];
  }

  /** @param {Point} at In the chart's pixels. */
  holds(at) {
    const [x, y] = this.local(at);
    return x >= 0 && y >= 0 && x <= this.box.width && y <= this.box.height;
  }

  /** Magnify about a point, and then move. @param {number} factor @param {Point} at */
  zoom(factor, at, by = [0, 0]) {
    const lines = this.lines(), domains = this.domains();
    const spans = this.spec.axes.filter(({ key }) => key !== null).map(({ key, domain }) => {
      const [low, high] = this.zoomed.get(key ?? -1) ?? domain;
      return (domain[1] - domain[0]) / (high - low);
    });
    factor = Math.min(Math.max(factor, 0.25 / Math.min(...spans)), MOST_ZOOM / Math.max(...spans));
    this.spec.axes.forEach(({ key }, j) => {
      const [slope, intercept] = lines[j], fixed = (at[j] - intercept) / slope;
      const [low, high] = domains[j].map((end) => fixed + (end - fixed - by[j] / slope) / factor);
      if (key !== null) this.zoomed.set(key, [low, high]);
    });
  }

  /** @param {Cloud} cloud */
  place(cloud) {
    return cloud.place(this.basis, this.now, this.lines());
  }

  /**
   * The row nearest to a point, or −1. One that is picked, or stands out, comes before the rest.
   * @param {Point} at @param {number} reach @param {Mask} mask
   */
  nearest([px, py], reach, mask) {
    const cloud = this.cloud;
    if (!cloud || !this.spec.pointable) return -1;
    const { x, y, fade } = this.place(cloud), { code, weight } = cloud.looks, limit = reach ** 2;
    let found = -1, best = Infinity;
    for (let i = 0; i < cloud.count; i++) {
      let distance = (x[i] - px) ** 2 + (y[i] - py) ** 2;
      if (!(distance < limit)) continue;
      if (mask && !mask[cloud.ids[i]]) distance += 2 * limit;
      if ((weight && !weight[code[i]]) || (fade && fade[i] < 0.5)) distance += limit;
      if (distance < best) [found, best] = [i, distance];
    }
    return found;
  }

  /** Marks in `mask` the rows inside an outline. @param {Point[]} outline @param {Uint8Array} mask */
  enclose(outline, mask) {
    const cloud = /** @type {Cloud} */ (this.cloud);
    const detail = cloud.count > FINE_ROWS ? 1 : 2;
    const width = Math.ceil(this.box.width * detail), height = Math.ceil(this.box.height * detail);
    // Filled once, the outline costs each row one look, however many corners it has.
    const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })
    );
    for (const [x, y] of outline) pen.lineTo(x * detail, y * detail);
    pen.fill();
    markInked(pen.getImageData(0, 0, width, height), detail, this.place(cloud), cloud.ids, mask);
  }
}

/**
 * @param {ImageData} image @param {number} detail
 * @param {Placed} placed @param {Uint32Array} ids @param {Uint8Array} mask
 */
function markInked({ data, width, height }, detail, { x, y }, ids, mask) {
  for (let i = 0; i < ids.length; i++) {
    const across = x[i] * detail, down = y[i] * detail;
    if (across >= 0 && down >= 0 && across < width && down < height) {
      mask[ids[i]] = data[4 * ((down | 0) * width + (across | 0)) + 3] >> 7;
    }
  }
}
