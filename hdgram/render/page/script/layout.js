// Fits a chart to a narrow container: panels stack, then shrink, and legends go beneath.

/** Pixels that a plot's axis takes, and that a legend does beside it. */
const AXIS_ROOM = 50, LEGEND_ROOM = 130;
const NARROW = 620, LEAST_SCALE = 0.2, LEAST_TEXT = 5;
const SLANTED = { labelAngle: -40, labelAlign: "right", labelBaseline: "middle" };

/**
 * A copy of the Vega-Lite spec that should be no wider than `room`, less the `excess` so far.
 * @param {number} room @param {number} excess @param {Rules} rules
 */
export function fitted(spec, room, excess, rules) {
  const copy = { ...structuredClone({ ...spec, datasets: null }), datasets: spec.datasets };
  const isNarrow = room < NARROW;
  if (isNarrow) {
    Object.assign(copy.config.legend, { orient: "bottom", layout: { direction: "vertical" } });
    copy.config.padding = 4;
  }
  reflow(copy, room - excess - (isNarrow ? 8 : LEGEND_ROOM), room, rules);
  return copy;
}

/** @param {number} room @param {number} page @param {Rules} rules */
function reflow(view, room, page, rules) {
  if (!view.concat || view.description === rules.rigid) {
    const natural = plotsWidth(view);
    resize(view, Math.max(Math.min(1, (room - AXIS_ROOM) / natural), LEAST_SCALE), page);
  } else {
    while (view.columns > 1 && outerWidth(view) > room) view.columns--;
    for (const cell of view.concat) reflow(cell, room, page, rules);
  }
  rewrap(view.title, Math.min(page - 30, outerWidth(view)));
}

function resize(view, /** @type {number} */ scale, /** @type {number} */ page) {
  for (const cell of view.concat ?? []) resize(cell, scale, page);
  for (const side of view.concat ? [] : ["width", "height"]) {
    view[side] = Math.round(view[side] * scale);
  }
  for (const { axis } of Object.values(view.encoding ?? {})) {
    // Categories that were given a line each must still fit theirs.
    if (axis?.values?.length > 8) axis.labelFontSize = Math.max(6, axis.labelFontSize * scale);
  }
  const lines = view.encoding?.y.axis;
  if (scale < 1 && lines?.values) {
    view.height = Math.max(view.height, Math.ceil(lines.values.length * lines.labelFontSize));
  }
  for (const { mark } of view.layer ?? []) {
    if (mark?.type !== "text" || !mark.dx?.expr) continue;
    // Labels were placed for the whole plot, and keep apart only if they shrink with it.
    const share = Math.max(scale, Math.min(1, LEAST_TEXT / mark.fontSize));
    for (const offset of [mark.dx, mark.dy]) offset.expr = `${share} * ${offset.expr}`;
    mark.fontSize *= share;
    if (mark.strokeWidth) mark.strokeWidth *= share;
  }
  const names = view.encoding?.x.axis;
  if (names?.values && !names.labelAngle) {
    const labels = Object.values(JSON.parse(names.labelExpr.replace(/\[datum\.value]$/, "")));
    const widest = 0.55 * names.labelFontSize * Math.max(...labels.map(({ length }) => length));
    if (scale < 1 && widest * labels.length > view.width) Object.assign(names, SLANTED);
  }
  const isTable = view.encoding?.x.axis?.values && view.encoding.y.axis?.values;
  for (const { encoding = {} } of isTable ? view.layer : []) {
    const sizes = encoding.size?.scale; // a dot must stay within its cell
    if (sizes) sizes.range = sizes.range.map((area) => area * scale ** 2);
  }
  for (const { encoding = {} } of page < NARROW ? view.layer ?? [] : []) {
    for (const { legend, scale } of Object.values(encoding)) {
      if (legend?.title?.join?.(" ").length < 40) legend.title = legend.title.join(" ");
      if (legend?.type === "gradient") legend.direction = "horizontal";
      else if (legend) {
        const longest = Math.max(4, ...scale.domain.map((label) => String(label).length));
        const columns = Math.floor((page - 2 * AXIS_ROOM) / (30 + 6.5 * longest));
        Object.assign(legend, { direction: "horizontal", columns: Math.max(1, columns) });
      }
    }
  }
}

function plotsWidth(view, margin = 0) {
  if (!view.concat) return view.width + margin;
  const columns = Array(view.columns).fill(0);
  view.concat.forEach((cell, place) => {
    const column = place % view.columns;
    columns[column] = Math.max(columns[column], plotsWidth(cell, margin));
  });
  return columns.reduce((total, width) => total + width + view.spacing, -view.spacing);
}

function outerWidth(view) {
  return plotsWidth(view, AXIS_ROOM);
}

function rewrap(title, /** @type {number} */ room) {
  const wrapped = (lines, letter) => {
    const piece = new RegExp(
      `\\S(?:.{0,${Math.max(20, Math.floor(room / letter)) - 2}}\\S)?(?=\\s|$)|\\S+`,
      "g",
    );
    return [lines].flat().join(" ").match(piece) ?? lines;
  };
  if (title) title.text = wrapped(title.text, (title.fontWeight ? 0.5 : 0.58) * title.fontSize);
  if (title?.subtitle) title.subtitle = wrapped(title.subtitle, 5.1);
}
