// Draws every row of a cloud that is in view: as pixels if there are many, and else as dots.
/** @import { Cloud } from "./cloud.js" */
import { stamp } from "./dots.js";
import { Raster } from "./pixels.js";
/** @import { Plot } from "./plot.js" */

/** Among pixels, the squared diameter of a row that stands out, and the most for one that is picked. */
const RAISED_SIZE = 9, PICKED_SIZE = 36;
/** So many rows are painted coarsely while they move or are picked, and finely after so many ms. */
const HURRIED_ROWS = 300_000, REST = 200;
/** Painters work one at a time, and share these. */
let raster = /** @type {Raster} */ ({}), allCells = new Int32Array();

export class Painter {
  /** @param {Cloud} cloud @param {Plot} plot @param {Rules} rules @param {() => void} repaint */
  constructor(cloud, plot, rules, repaint) {
    this.repaint = repaint;
    this.paintedAt = -Infinity;
    /** @type {Mask} As last painted. */
    this.mask = null;
    /** @type {number | undefined} */
    this.timer = undefined;
    this.cloud = cloud;
    this.plot = plot;
    this.rules = rules;
    this.live = /** @type {NonNullable<CloudSpec["live"]>} */ (cloud.spec.live);
    this.canvas = document.createElement("canvas");
    this.image = new ImageData(1, 1);
  }

  /** @param {Mask} mask */
  paint(mask) {
    const { rules, cloud, plot: { box } } = this, placed = this.plot.place(cloud);
    const finest = Math.min(rules.detail, rules.most_cells / Math.sqrt(box.width * box.height));
    const detail = this.isHurried(mask) ? finest / rules.detail : finest;
    const [width, height] = [box.width, box.height].map((side) => Math.round(side * detail));
    if (raster.width !== width || raster.height !== height) raster = new Raster(width, height);
    if (allCells.length < cloud.count) allCells = new Int32Array(cloud.count);
    const cells = allCells.subarray(0, cloud.count);
    const counts = raster.locate(placed, box, cells, this.upperRows(placed, mask));
    if (counts[0] + counts[1] > this.live.most_dots) {
      this.clear(width, height);
      this.pixels(placed, cells, counts[1], detail, mask);
    } else {
      const sizing = this.sizing(counts[0] + counts[1]), scale = devicePixelRatio;
      this.clear(Math.round(box.width * scale), Math.round(box.height * scale));
      // A few picked rows would be lost among many that are not.
      const size = Math.max(sizing[0], Math.min(this.sizing(counts[1])[0], PICKED_SIZE));
      this.dots(placed, raster.rowsIn(cells, 0, counts[0]), scale, sizing, mask);
      this.dots(
        placed,
        raster.rowsIn(cells, 1, counts[1]),
        scale,
        mask ? [size, 0.9, sizing[2]] : sizing,
        mask,
      );
    }
    this.canvas.getContext("2d")?.putImageData(this.image, 0, 0);
    this.paintedAt = performance.now();
    return this.canvas;
  }

  /** @param {Mask} mask */
  isHurried(mask) {
    const isMoving = mask !== this.mask || performance.now() - this.paintedAt < REST / 2;
    this.mask = mask;
    clearTimeout(this.timer);
    if (!isMoving || this.cloud.count < HURRIED_ROWS) return false;
    this.timer = setTimeout(this.repaint, REST);
    return true;
  }

  /** Which rows lie over the others: those that are picked, or in a slice, or stand out. */
  upperRows(/** @type {Placed} */ { fade, nearness }, /** @type {Mask} */ mask) {
    const { count, ids, looks: { code, weight } } = this.cloud, slice = nearness ? undefined : fade;
    if (!mask && !slice && !weight) return undefined;
    const isUpper = new Uint8Array(count).fill(1);
    if (mask) { for (let i = 0; i < count; i++) isUpper[i] = mask[ids[i]]; }
    if (slice) { for (let i = 0; i < count; i++) isUpper[i] &= +(slice[i] > 0.5); }
    else if (!mask) { for (let i = 0; i < count; i++) isUpper[i] = +(weight[code[i]] > 0); }
    return isUpper;
  }

  /** @param {number} width @param {number} height */
  clear(width, height) {
    if (width === this.image.width && height === this.image.height) this.image.data.fill(0);
    else {
      this.image = new ImageData(width, height);
      Object.assign(this.canvas, { width, height });
    }
  }

  /** @param {number} count @returns {[number, number, boolean]} Size, opacity and halo. */
  sizing(count) {
    const power = Math.log2(Math.max(count, 1)), [few, many] = this.live.dots.slice(power | 0);
    const between = (/** @type {0 | 1} */ j) => few[j] + ((many ?? few)[j] - few[j]) * (power % 1);
    return [between(0), between(1), few[2]];
  }

  /**
   * @param {Placed} placed @param {Int32Array} cells @param {number} upper How many lie on top.
   * @param {number} detail @param {Mask} mask
   */
  pixels(placed, cells, upper, detail, mask) {
    const { image, rules, cloud: { looks } } = this, { faintest, quantile } = rules;
    const isPassedOver = mask || (placed.fade && !placed.nearness);
    // Rows that the reader picked are dots for as long as they can be, so that strays show.
    const isCrowd = upper > (mask ? this.live.most_dots : rules.rare_rows);
    raster.tally(
      cells,
      isCrowd ? 2 : 1,
      looks,
      isPassedOver ? undefined : looks.weight,
    );
    if (isPassedOver) {
      raster.paint(image, 0, faintest[0], quantile, rules.grey, 1.5 * rules.unpicked);
    } else raster.paint(image, 0, faintest[0], quantile);
    if (isCrowd) return raster.paint(image, 1, faintest[1], quantile);
    const size = isPassedOver ? Math.min(this.sizing(upper)[0], PICKED_SIZE) : RAISED_SIZE;
    this.dots(placed, raster.rowsIn(cells, 1, upper), detail, [size, 1, false], mask);
  }

  /**
   * @param {Placed} placed @param {Uint32Array} rows @param {number} detail
   * @param {[number, number, boolean]} sizing @param {Mask} mask
   */
  dots({ x, y, fade, growth, nearness }, rows, detail, [size, opacity, halo], mask) {
    const { image, rules, cloud: { ids, looks } } = this, { code, rank, shape, rgb } = looks;
    // Rows of one rank are shuffled, so that the last group of a sorted table buries no other.
    const keys = Float64Array.from(
      rows,
      (i) => nearness ? nearness[i] : (rank?.[code[i]] ?? 0) + (i * 0.6180339887498949) % 1,
    );
    for (
      const place of new Uint32Array(rows.length).map((_, j) => j).sort((a, b) => keys[a] - keys[b])
    ) {
      const i = rows[place], look = code[i], isGrey = mask && !mask[ids[i]];
      const area = looks.size?.[look] ?? size * (growth?.[i] ?? 1), rim = halo ? 0.5 * detail : 0;
      const alpha = (looks.opacity?.[look] ?? opacity) * (fade?.[i] ?? 1) *
        (isGrey ? rules.unpicked : 1);
      const diameter = Math.sqrt(area) * detail, across = x[i] * detail, down = y[i] * detail;
      if (halo) stamp(image, shape[look], across, down, diameter + rim, rules.paper, 0, alpha);
      const [colors, first] = isGrey ? [rules.grey, 0] : [rgb, 3 * look];
      stamp(image, shape[look], across, down, Math.max(diameter - rim, 0), colors, first, alpha);
    }
  }
}
