// Which rows the reader has picked: those that a region, the legend and the search all keep.
/** @import { Cloud } from "./cloud.js" */

export class Selection {
  constructor() {
    /** @type {Cloud[]} */
    this.clouds = [];
    /** @type {Map<number, {mask: Uint8Array, plot: number, listed?: number[]}>} By origin. */
    this.regions = new Map();
    /** @type {Map<number, Set<string>>} The categories that each legend isolates. */
    this.isolated = new Map();
    this.query = "";
    /** @type {Map<number, Uint8Array>} By origin. One that has none is picked whole. */
    this.masks = new Map();
    /** @type {WeakMap<object, {texts: string[], query: string, chosen: Uint8Array}>} */
    this.searches = new WeakMap();
  }

  /** @param {number} origin */
  cloudsOf(origin) {
    return this.clouds.filter((cloud) => cloud.spec.origin === origin);
  }

  /** A mask that picks no row. @param {number} origin */
  blank(origin) {
    return new Uint8Array(
      1 + Math.max(0, ...this.cloudsOf(origin).map(({ ids }) => ids.at(-1) ?? 0)),
    );
  }

  /** @param {number} legend @param {string} label @param {boolean} adds */
  isolate(legend, label, adds) {
    const old = this.isolated.get(legend) ?? new Set();
    const labels = new Set(adds || (old.size === 1 && old.has(label)) ? old : []);
    if (!labels.delete(label)) labels.add(label);
    if (labels.size) this.isolated.set(legend, labels);
    else this.isolated.delete(legend);
  }

  clear() {
    this.regions.clear();
    this.isolated.clear();
    this.query = "";
  }

  update() {
    this.masks.clear();
    const query = this.query.trim() && this.query.toLowerCase();
    for (const origin of new Set(this.clouds.map((cloud) => cloud.spec.origin))) {
      const searched = (/** @type {Cloud} */ cloud) =>
        cloud.spec.fields.filter((field) => field.searched);
      const masks = [
        this.regions.get(origin)?.mask,
        query && this.matching(origin, searched, (levels) => this.found(levels, query)),
        ...[...this.isolated].map(([legend, labels]) =>
          this.matching(
            origin,
            ({ spec: { color } }) => color?.legend === legend ? [color] : [],
            (levels) => Uint8Array.from(levels, (label) => +labels.has(label)),
          )
        ),
      ].filter((mask) => mask instanceof Uint8Array);
      if (!masks.length) continue;
      const mask = masks[0].slice();
      for (const other of masks.slice(1)) {
        for (let id = 0; id < mask.length; id++) mask[id] &= other[id];
      }
      this.masks.set(origin, mask);
    }
  }

  /**
   * The rows with a chosen text in any of some columns, or nothing if there are no such columns.
   * @param {number} origin
   * @param {(cloud: Cloud) => Column[]} columnsOf
   * @param {(levels: string[]) => Uint8Array} choose
   */
  matching(origin, columnsOf, choose) {
    let mask;
    for (const cloud of this.cloudsOf(origin)) {
      for (const column of columnsOf(cloud)) {
        const chosen = choose(cloud.blobs[column.levels]),
          codes = cloud.blobs[column.codes],
          { ids } = cloud;
        mask ??= this.blank(origin);
        for (let i = 0; i < ids.length; i++) mask[ids[i]] |= chosen[codes[i]];
      }
    }
    return mask;
  }

  /** @param {(string | null)[]} levels @param {string} query */
  found(levels, query) {
    const last = this.searches.get(levels);
    if (last?.query === query) return last.chosen;
    const texts = last?.texts ?? levels.map((text) => text?.toLowerCase() ?? "");
    // A further letter can only narrow the search.
    const chosen = last && query.includes(last.query)
      ? last.chosen.slice()
      : new Uint8Array(texts.length).fill(1);
    for (let i = 0; i < texts.length; i++) {
      if (chosen[i] && !texts[i].includes(query)) chosen[i] = 0;
    }
    this.searches.set(levels, { texts, query, chosen });
    return chosen;
  }

  /** Readies the search, so that the first key does not wait. */
  prepare() {
    for (const { spec, blobs } of this.clouds) {
      for (const field of spec.fields) if (field.searched) this.found(blobs[field.levels], "\0");
    }
  }

  /**
   * Calls `visit` once for each picked row, until it returns true.
   * @param {number} origin @param {(cloud: Cloud, row: number) => unknown} visit
   */
  each(origin, visit) {
    const left = (this.masks.get(origin) ?? this.blank(origin)).slice();
    // A crosstab's rows have no columns of their own.
    const clouds = this.cloudsOf(origin).sort((a, b) =>
      +b.spec.fields.some(Boolean) - +a.spec.fields.some(Boolean)
    );
    for (const id of this.regions.get(origin)?.listed ?? []) {
      const cloud = clouds.find((own) => own.find(id) >= 0);
      if (cloud && left[id] && visit(cloud, cloud.find(id))) return;
      left[id] = 0;
    }
    for (const cloud of clouds) {
      for (let i = 0, { ids } = cloud; i < ids.length; i++) {
        if (!left[ids[i]]) continue;
        left[ids[i]] = 0;
        if (visit(cloud, i)) return;
      }
    }
  }
}
