// Symbols, stamped into an image. Canvas's own drawing is too slow for thousands without a GPU.

/** @type {Map<string, Map<number, {side: number, cover: Uint8Array}>>} */
const sprites = new Map();
/** Vega's symbols, at a radius of one. vl-convert 1.9 bundles no `vega` to ask for them. */
const OUTLINES = /** @type {Record<string, string>} */ ({
  "circle": "M1,0A1,1 0 0 0 -1,0A1,1 0 0 0 1,0",
  "square": "M-1,-1H1V1H-1",
  "diamond": "M-1,0L0,-1L1,0L0,1",
  "cross": "M-1,-.4H-.4V-1H.4V-.4H1V.4H.4V1H-.4V.4H-1",
  "triangle-up": "M0,-.866L-1,.866H1",
  "triangle-down": "M0,.866L-1,-.866H1",
  "triangle-right": "M.866,0L-.866,-1V1",
  "triangle-left": "M-.866,0L.866,-1V1",
});
/** Positions and diameters are rounded to these parts of a pixel. */
const PARTS = 4;

/**
 * @param {ImageData} image
 * @param {string} shape
 * @param {number} x @param {number} y @param {number} diameter
 * @param {ArrayLike<number>} colors @param {number} first The place of its red among `colors`.
 * @param {number} opacity
 */
export function stamp({ data, width, height }, shape, x, y, diameter, colors, first, opacity) {
  const { side, cover } = sprite(shape, diameter, x % 1, y % 1);
  const left = (x | 0) - (side >> 1), top = (y | 0) - (side >> 1);
  const red = colors[first], green = colors[first + 1], blue = colors[first + 2];
  for (let down = Math.max(0, -top); down < side && top + down < height; down++) {
    for (let across = Math.max(0, -left); across < side && left + across < width; across++) {
      const own = cover[down * side + across] * opacity;
      if (!own) continue;
      const at = 4 * ((top + down) * width + left + across);
      const alpha = own + data[at + 3] * (1 - own / 255), share = own / alpha;
      data[at] += (red - data[at]) * share;
      data[at + 1] += (green - data[at + 1]) * share;
      data[at + 2] += (blue - data[at + 2]) * share;
      data[at + 3] = alpha;
    }
  }
}

/** @param {string} shape @param {number} diameter @param {number} dx @param {number} dy */
function sprite(shape, diameter, dx, dy) {
  const size = Math.round(diameter * PARTS), isSmall = diameter < 16;
  const [across, down] = isSmall ? [(dx * PARTS) | 0, (dy * PARTS) | 0] : [2, 2];
  const key = (size * PARTS + across) * PARTS + down;
  let known = sprites.get(shape);
  if (!known) sprites.set(shape, known = new Map());
  let found = known.get(key);
  if (found) return found;
  const side = 2 * Math.ceil(size / PARTS / 2) + 3;
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(side, side).getContext("2d", { willReadFrequently: true })
  );
  pen.translate((side >> 1) + (across + 0.5) / PARTS, (side >> 1) + (down + 0.5) / PARTS);
  pen.scale(size / PARTS / 2, size / PARTS / 2);
  pen.fill(new Path2D(OUTLINES[shape]));
  const rgba = pen.getImageData(0, 0, side, side).data;
  known.set(
    key,
    found = { side, cover: new Uint8Array(side * side).map((_, i) => rgba[4 * i + 3]) },
  );
  return found;
}
