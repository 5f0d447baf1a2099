// Reads where things are from Vega's scene graph, in the chart's pixels.

/** Calls `visit` with each item, and the corner of the group that it is in. */
function walk(view, /** @type {(item: any, left: number, top: number) => void} */ visit) {
  const [x, y] = view.origin(), padding = view.padding();
  const within = (mark, left, top) => {
    for (const item of mark.items) {
      visit(item, left, top);
      if (mark.marktype !== "group") continue;
      for (const child of item.items) within(child, left + (item.x ?? 0), top + (item.y ?? 0));
    }
  };
  within(view.scenegraph().root, x + padding.left, y + padding.top);
}

/** @returns {Map<number, Box>} By each plot's number. */
export function plotBoxes(view) {
  const boxes = new Map();
  walk(view, ({ mark, x = 0, y = 0, width, height }, left, top) => {
    const number = mark.name === "root" ? 0 : /^plot(\d+)_group$/.exec(mark.name ?? "")?.[1];
    if (number !== undefined) boxes.set(+number, { left: left + x, top: top + y, width, height });
  });
  return boxes;
}

/**
 * Of the wanted items whose bounds are within `reach` of a point, that with the nearest centre.
 * @param {any} view @param {Point} at @param {(item: any) => unknown} wanted @returns {any}
 */
export function itemAt(view, [x, y], wanted, reach = 0) {
  let found, best = Infinity;
  walk(view, (item, left, top) => {
    if (!item.bounds || !wanted(item)) return;
    const { x1, y1, x2, y2 } = item.bounds;
    const across = Math.abs(x - left - (x1 + x2) / 2), down = Math.abs(y - top - (y1 + y2) / 2);
    const isNear = across <= (x2 - x1) / 2 + reach && down <= (y2 - y1) / 2 + reach;
    if (isNear && across + 4 * down < best) [found, best] = [item, across + 4 * down];
  });
  return found;
}

/** The number of the legend that an item is an entry of, if it is one that isolates. */
export function legendOf(item) {
  if (!/^legend-(symbol|label)$/.test(item.mark.role)) return undefined;
  while (item && item.mark.role !== "legend") item = item.mark.group;
  return /^legend(\d+)$/.exec(item?.mark.name ?? "")?.[1];
}

/** Changes the compiled Vega where Vega-Lite has no word for it. @param {PlotSpec[]} plots */
export function patched(group, plots) {
  for (const legend of group.legends ?? []) {
    const number = /^legend (\d+)$/.exec(legend.description ?? "")?.[1];
    if (!number) continue;
    (legend.encode ??= {}).legend = { name: `legend${number}` };
    for (const part of ["symbols", "labels"]) {
      const own = legend.encode[part] ??= {};
      const opacity = { signal: `indexof(dimmed${number}, datum.value) < 0 ? 1 : 0.3` };
      own.update = { ...own.update, opacity };
    }
  }
  for (const mark of group.marks ?? []) {
    const cloud = Number(/^live(\d+)_marks$/.exec(mark.name ?? "")?.[1]);
    const plot = plots.find(({ painted }) => painted.includes(cloud));
    if (plot) {
      const inputs = [cloud, plot.basis || "null", plot.now || 0, "revision"];
      mark.encode.update.image = { signal: `invoke(paint, ${inputs.join(", ")})` };
      // The canvas is the same one each time, so something else must tell Vega that it is new.
      mark.encode.update.moment = { signal: `[${inputs.join(", ")}]` };
    }
    patched(mark, plots);
  }
  return group;
}
