// Many rows as a raster: a cell has the mean of its rows' colours, and darkens with their count.
//
// A write to a random cell is what costs, so a row makes two. Each is a double that holds two
// sums: of red and green, and of blue and weight. Six bits a colour leave room for 2,000,000 rows.

const MOST_COUNTED = 4096;
const LANE = 2 ** 27, LEVELS = 63;

export class Raster {
  /** @param {number} width @param {number} height */
  constructor(width, height) {
    this.width = width;
    this.height = height;
    /** The cells of one of the two layers. A blank first row and column spare the edges a test. */
    this.layer = (width + 1) * (height + 1);
    /** Where rows that are out of view go. */
    this.outside = 2 * this.layer;
    this.sums = new Float64Array(2 * (this.outside + 1));
    this.counts = new Int32Array(this.outside + 1);
    this.spread = new Uint16Array(width * height);
  }

  /**
   * Puts each row's cell in `cells`, and returns how many are in view in each layer.
   * @param {Placed} placed @param {Box} box @param {Int32Array} cells
   * @param {Uint8Array} [isUpper]
   */
  locate({ x, y }, box, cells, isUpper) {
    const { width, height, layer, outside } = this, stride = width + 1;
    const sx = width / box.width, sy = height / box.height;
    let seen = 0, upper = 0;
    for (let i = 0; i < cells.length; i++) {
      const across = x[i] * sx, down = y[i] * sy;
      if (across >= 0 && down >= 0 && across < width && down < height) {
        const up = isUpper ? isUpper[i] : 0;
        cells[i] = ((down | 0) + 1) * stride + (across | 0) + 1 + up * layer;
        seen++;
        upper += up;
      } else cells[i] = outside;
    }
    return [seen - upper, upper];
  }

  /** The rows in one layer. @param {Int32Array} cells @param {number} up @param {number} count */
  rowsIn(cells, up, count) {
    const rows = new Uint32Array(count), low = up * this.layer, high = low + this.layer;
    for (let i = 0, found = 0; found < count; i++) {
      if (cells[i] >= low && cells[i] < high) rows[found++] = i;
    }
    return rows;
  }

  /**
   * @param {Int32Array} cells @param {number} layers How many are to be painted.
   * @param {Record<string, any>} looks @param {Float32Array} [weight]
   */
  tally(cells, layers, { code, rgb }, weight) {
    const { sums, counts } = this, inks = new Float64Array(2 * rgb.length / 3);
    for (let look = 0; 2 * look < inks.length; look++) {
      const own = weight?.[look] ? Math.ceil(32 * weight[look]) : 1;
      const level = (j) => own * Math.round(rgb[3 * look + j] * LEVELS / 255);
      inks[2 * look] = level(0) + level(1) * LANE;
      inks[2 * look + 1] = level(2) + own * LANE;
    }
    sums.fill(0, 0, 2 * layers * this.layer);
    accumulate(sums, cells, code, inks);
    if (weight) {
      counts.fill(0);
      for (let i = 0; i < cells.length; i++) counts[cells[i]]++;
      return;
    }
    for (let cell = 0, end = layers * this.layer; cell < end; cell++) {
      counts[cell] = sums[2 * cell + 1] * (1 / LANE) | 0;
    }
  }

  /**
   * Paints one layer. Each cell is widened to 2 × 2, so that a lone row can be seen.
   * @param {ImageData} image @param {number} up @param {number} faintest @param {number} quantile
   * @param {number[]} [ink] One colour for all, in place of their own.
   */
  paint(image, up, faintest, quantile, ink, opacity = 1) {
    const { sums, spread, width, height } = this, above = 2 * (width + 1);
    const alphas = this.alphas(up, faintest, quantile, opacity);
    const out = new Uint32Array(image.data.buffer),
      flat = ink ? ink[0] | ink[1] << 8 | ink[2] << 16 : 0;
    for (let down = 0, cell = 0; down < height; down++) {
      let at = 2 * up * this.layer + above * (down + 1) + 2;
      for (const end = cell + width; cell < end; cell++, at += 2) {
        if (!spread[cell]) continue;
        const first = sums[at] + sums[at - 2] + sums[at - above] + sums[at - above - 2];
        const second = sums[at + 1] + sums[at - 1] + sums[at - above + 1] + sums[at - above - 1];
        const green = Math.floor(first / LANE),
          weight = Math.floor(second / LANE),
          share = 255.4 / LEVELS / weight;
        const mean = (first - green * LANE) * share | green * share << 8 |
          (second - weight * LANE) * share << 16;
        out[cell] = (ink ? flat : mean) | Math.max(alphas[spread[cell]], out[cell] >>> 24) << 24;
      }
    }
  }

  /**
   * Fills `spread`, and gives the opacity of each count.
   * @param {number} up @param {number} faintest @param {number} quantile @param {number} opacity
   */
  alphas(up, faintest, quantile, opacity) {
    const { counts, spread, width, height } = this, stride = width + 1;
    const cells = new Uint32Array(MOST_COUNTED);
    let inked = 0;
    for (let down = 0, cell = 0; down < height; down++) {
      let at = up * this.layer + stride * (down + 1) + 1;
      for (const end = cell + width; cell < end; cell++, at++) {
        const count = counts[at] + counts[at - 1] + counts[at - stride] + counts[at - stride - 1];
        spread[cell] = count < MOST_COUNTED ? count : MOST_COUNTED - 1;
        if (!count) continue;
        cells[spread[cell]]++;
        inked++;
      }
    }
    let top = 1;
    for (let left = quantile * inked - cells[1]; left > 0;) left -= cells[++top];
    const steepness = (1 - faintest) / Math.log(Math.max(top, 2));
    return new Uint8Array(MOST_COUNTED).map((_, count) =>
      255 * opacity * Math.min(faintest + steepness * Math.log(count || 1), 1)
    );
  }
}

/** @param {Float64Array} sums @param {Int32Array} cells @param {Uint8Array} code @param {Float64Array} inks */
function accumulate(sums, cells, code, inks) {
  for (let i = 0; i < cells.length; i++) {
    const at = 2 * cells[i], look = 2 * code[i];
    const first = sums[at] + inks[look], second = sums[at + 1] + inks[look + 1];
    sums[at] = first;
    sums[at + 1] = second;
  }
}
