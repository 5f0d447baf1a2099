// One plot's rows: where they are, and what each says.

/** @type {Record<string, Float32Array>} */
const scratch = {};

export class Cloud {
  /** @param {CloudSpec} spec @param {any[]} blobs */
  constructor(spec, blobs) {
    this.spec = spec;
    this.blobs = blobs;
    const ids = this.ids = Uint32Array.from(blobs[spec.ids]);
    for (let i = 1; i < ids.length; i++) ids[i] += ids[i - 1];
    this.count = ids.length;
    this.stops = spec.stops.map((stop) => stop.map((column) => blobs[column]));
    /** @type {Record<string, any>} */
    this.looks = {};
    for (const [name, place] of Object.entries(spec.looks ?? {})) this.looks[name] = blobs[place];
    /** @type {Function | undefined} */
    this.kernel = undefined;
  }

  /**
   * @param {number[][] | undefined} basis
   * @param {number} now
   * @param {Point[]} lines For each axis, the slope and intercept that give pixels.
   * @returns {Placed}
   */
  place(basis, now, lines) {
    const { spec, stops, count } = this, placed = /** @type {any} */ ({});
    for (const name of ["x", "y", ...Object.keys(spec.kernel.cues)]) {
      if (!(scratch[name]?.length >= count)) scratch[name] = new Float32Array(count);
      placed[name] = scratch[name];
    }
    const stop = Math.max(0, Math.min(Math.floor(now), stops.length - 2));
    const maps = lines.flatMap(([slope, at], j) => [slope, at + slope * spec.centre[j]]);
    this.kernel ??= compile(spec, basis ?? []);
    this.kernel(count, stops[stop], stops[stop + 1] ?? [], now - stop, basis, placed, ...maps);
    if (spec.tick !== undefined) {
      const ticks = this.blobs[spec.tick], tick = Math.round(now);
      for (let i = 0; i < count; i++) if (ticks[i] !== tick) placed.x[i] = NaN;
    }
    return placed;
  }

  /** The place of the row with this number, or −1. @param {number} id */
  find(id) {
    let low = 0, high = this.count;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.ids[middle] < id) low = middle + 1;
      else high = middle;
    }
    return this.ids[low] === id ? low : -1;
  }

  /** @param {Column | undefined} column @param {number} row @returns {string | null} */
  text(column, row) {
    return column ? this.blobs[column.levels][this.blobs[column.codes][row]] : null;
  }

  titles() {
    return [...this.spec.fields.map((field) => field.title), "row"];
  }

  /** A text for each of `titles`, or null for a gap. @param {number} row */
  values(row) {
    const texts = this.spec.fields.map((field) =>
      field.axis === undefined ? this.text(field, row) : this.coordinate(field, row)
    );
    return [...texts, String(this.ids[row])];
  }

  /** To no more digits than the position holds. */
  coordinate({ axis = 0, isLog = false }, /** @type {number} */ row) {
    const offset = this.stops[0][axis][row], value = offset + this.spec.centre[axis];
    if (isLog) return String(+(10 ** value).toPrecision(5));
    const error = Math.max(Math.abs(offset) * 2 ** -this.spec.bits, Math.abs(value) * 1e-15);
    const step = 10 ** Math.ceil(Math.log10(error || 1e-300));
    const digits = 5 + Math.max(0, Math.log10(Math.abs(value / (offset || value))) || 0);
    return String(+(Math.round(value / step) * step).toPrecision(Math.min(15, digits)));
  }

  /** @param {number} row @returns {number[]} Row numbers, the nearest first. */
  neighbors(row) {
    if (this.spec.neighbors === undefined) return [];
    const all = this.blobs[this.spec.neighbors], k = all.length / this.count;
    return [...all.subarray(row * k, (row + 1) * k)].filter(Boolean).map((id) => id - 1);
  }
}

/** A loop over the rows. Its source is hdgram's own arithmetic, and holds no text of the user's. */
function compile(/** @type {CloudSpec} */ { kernel, stops }, /** @type {number[][]} */ basis) {
  const columns = stops[0].map((_, j) => `a${j} = from[${j}], z${j} = to[${j}]`);
  const weights = basis.flatMap((own, j) => own.map((_, i) => `b${j}_${i} = basis[${j}][${i}]`));
  const cues = Object.entries(kernel.cues).map(([name, cue]) => `${name}[i] = ${cue};`);
  return new Function(
    "count, from, to, share, basis, { x, y, fade, growth, nearness }, sx, ox, sy, oy",
    `const { pow, sqrt, min, max } = Math, ${[...columns, ...weights].join(", ")};
    for (let i = 0; i < count; i++) {
      ${kernel.lines.join(" ")} ${cues.join(" ")}
      x[i] = (${kernel.place[0]}) * sx + ox;
      y[i] = (${kernel.place[1]}) * sy + oy;
    }`,
  );
}
