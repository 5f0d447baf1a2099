// What is picked: how many rows, of which colours, and a list of them.
/** @import { Cloud } from "./cloud.js" */
import { saveCsv } from "./csv.js";
import { button, counted, element, grouped } from "./dom.js";
/** @import { Selection } from "./selection.js" */

const LISTED_ROWS = 50, LISTED_COLORS = 200;

export class Panel {
  /**
   * @param {Selection} selection
   * @param {{
   *   clear(): void, ring(cloud: Cloud | null, row: number): void,
   *   isolate(legend: number, label: string): void,
   * }} actions
   */
  constructor(selection, actions) {
    this.selection = selection;
    this.actions = actions;
    this.remark = element("p", { className: "hd-quiet" });
    this.root = element("section", { className: "hd-panel", hidden: true, ariaLabel: "Selection" });
  }

  /** @param {Rules} rules */
  update(rules) {
    const origins = [...this.selection.masks.keys()];
    this.root.hidden = !origins.length;
    this.root.replaceChildren(...origins.flatMap((origin) => this.parts(origin, rules)));
    this.root.querySelector("header")?.after(this.remark);
  }

  /** @param {number} origin @param {Rules} rules */
  parts(origin, rules) {
    const { selection } = this, { count, colors, legend } = this.tally(origin);
    const listed = selection.regions.get(origin)?.listed;
    const heading = listed
      ? `Row ${listed[0]} and its ${counted(count - 1, "neighbour")}`
      : `${counted(count, "row")} selected`;
    const header = element(
      "header",
      {},
      element("strong", { role: "status" }, heading),
      count > 0 && button("Save CSV", "Save these rows", () => saveCsv(selection, origin)),
      button("Clear", "Clear the selection (Esc)", this.actions.clear),
    );
    const bars = colors.slice(0, LISTED_COLORS).map(({ label, swatch, size }) => {
      const bar = element("i"), title = `${label}: click to keep only these`;
      Object.assign(bar.style, {
        background: swatch,
        width: `${Math.max(1, 100 * size / count)}%`,
      });
      const onclick = () => this.actions.isolate(legend, label);
      const parts = [element("span", {}, label), element("b", {}, bar), grouped(size)];
      return element("li", { title, onclick }, ...parts);
    });
    const list = element("div", { className: "hd-rows" });
    this.list(list, origin, rules, count, LISTED_ROWS);
    return [header, element("ul", {}, ...bars), list];
  }

  /** The count, and the categories of the first colouring from the largest down. */
  tally(/** @type {number} */ origin) {
    const first = this.selection.cloudsOf(origin).find(({ spec }) => spec.color);
    const color = first?.spec.color, sizes = new Uint32Array(color?.swatches.length ?? 0);
    const seen = this.selection.masks.get(origin)?.slice() ?? new Uint8Array();
    let count = 0;
    const clouds = this.selection.cloudsOf(origin);
    const isAlike = (/** @type {Cloud} */ { spec }) =>
      color && spec.color?.levels === color.levels && spec.color.legend === color.legend;
    for (const cloud of [...clouds.filter(isAlike), ...clouds.filter((own) => !isAlike(own))]) {
      const codes = isAlike(cloud) && cloud.blobs[cloud.spec.color?.codes ?? 0], { ids } = cloud;
      for (let i = 0; i < ids.length; i++) {
        if (!seen[ids[i]]) continue;
        seen[ids[i]] = 0;
        count++;
        if (codes) sizes[codes[i]]++;
      }
    }
    const colors = (color?.swatches ?? []).map((swatch, code) => ({
      swatch,
      size: sizes[code],
      label: first?.blobs[color?.levels ?? 0][code],
    }));
    return {
      count,
      legend: color?.legend ?? 0,
      colors: colors.filter(({ size }) => size).sort((a, b) => b.size - a.size),
    };
  }

  /** @param {HTMLElement} list @param {number} origin @param {Rules} rules @param {number} count @param {number} most */
  list(list, origin, rules, count, most) {
    const table = element("table");
    this.selection.each(origin, (cloud, row) => {
      const src = cloud.text(cloud.spec.picture, row), href = cloud.text(cloud.spec.link, row);
      const isPictured = cloud.spec.picture !== undefined;
      // Positions can be seen in the chart, so they give way to any column that cannot.
      const { fields } = cloud.spec, hasTexts = fields.some(({ axis }) => axis === undefined);
      const isListed = (_, j) => !hasTexts || fields[j]?.axis === undefined;
      if (!table.rows.length) {
        const titles = [...isPictured ? [""] : [], ...cloud.titles().filter(isListed)];
        table.append(element("tr", {}, ...titles.map((title) => element("th", {}, title))));
      }
      const cells = cloud.values(row).filter(isListed).map((text, j) => {
        const shown = text ?? rules.missing;
        return element(
          "td",
          {},
          href && !j
            ? element("a", { href, target: "_blank", rel: "noopener noreferrer" }, shown)
            : shown,
        );
      });
      const pointing = {
        onpointerenter: () => this.actions.ring(cloud, row),
        onpointerleave: () => this.actions.ring(null, 0),
      };
      const picture = isPictured && element("td", {}, src ? element("img", { src, alt: "" }) : "");
      table.append(element("tr", pointing, picture, ...cells));
      return table.rows.length > most;
    });
    const more = button(
      `Show more of the ${grouped(count)}`,
      "",
      () => this.list(list, origin, rules, count, 4 * most),
    );
    const { scrollTop } = list;
    list.replaceChildren(table, count > most ? more : "");
    list.scrollTop = scrollTop;
  }
}
