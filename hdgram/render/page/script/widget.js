// The chart in a notebook's widget. It reports selections, paint and steering to Python.
import { button, element } from "./dom.js";
import { Explorer } from "./explorer.js";
/** @import { Plot } from "./plot.js" */
import { itemAt } from "./scenegraph.js";

/** anywidget's entry point. */
export function renderWidget({ model, el }) {
  /** @type {Map<number, string>} What Python was last told of each table's rows. */
  const reported = new Map();
  const chart = el.chart = new Explorer(el, { select: report, drag: steering });

  function report() {
    const { masks, regions } = chart.selection;
    for (const origin of new Set([...masks.keys(), ...reported.keys()])) {
      const ids = [];
      chart.selection.each(origin, (cloud, row) => void ids.push(cloud.ids[row]));
      const sorted = Uint32Array.from(ids).sort(),
        digest = sorted.reduce((sum, id) => (31 * sum + id) % 2 ** 40, 1).toString();
      if (reported.get(origin) === digest) continue;
      reported.set(origin, digest);
      const plots = chart.currentPlots();
      const plot = plots[regions.get(origin)?.plot ?? -1] ??
        plots.find(({ cloud }) => cloud?.spec.origin === origin);
      model.send({ kind: "select", plot: plot.spec.number, basis: plot.basis ?? null }, undefined, [
        sorted.buffer,
      ]);
      // marimo runs the cells that read a widget only when the page changes one of its traits.
      model.set("_reports", model.get("_reports") + 1);
      model.save_changes();
    }
  }

  /** Dragging the tip of a tour's axis. @param {Plot} plot @param {Point} from @returns {Drag | undefined} */
  function steering(plot, from) {
    const { view } = chart, { number } = plot.spec;
    const handle = itemAt(view, from, ({ mark }) => mark.name === `handles${number}_marks`, 5);
    if (!handle) return undefined;
    const tour = view.signal(`tour${number}`);
    return {
      move(at) {
        chart.player?.play(false);
        const to = plot.lines().map(([slope, intercept], j) =>
          (plot.local(at)[j] - intercept) / slope
        );
        model.send({
          kind: "steer",
          signal: `steered${tour}`,
          basis: view.signal(`basis${tour}`),
          feature: handle.datum.owner,
          to,
        });
      },
    };
  }

  function steer() {
    for (const [name, value] of Object.entries(model.get("_signals"))) {
      chart.view?.signal(name, value).runAsync();
    }
  }

  const paints = Object.entries(model.get("_paints")).map(([group, color]) => {
    const own = button(
      `Paint ${group}`,
      "Put the selected rows into this group",
      () => model.send({ kind: "paint", group }),
    );
    own.style.borderBottom = `3px solid ${color}`;
    return own;
  });
  chart.figure.append(element("div", { className: "hd-toolbar" }, ...paints));
  model.on("change:_page", () => chart.show(model.get("_page")));
  model.on("change:_signals", steer);
  model.on("change:_remark", () => chart.panel.remark.textContent = model.get("_remark"));
  chart.show(model.get("_page"));
  return () => chart.destroy();
}
