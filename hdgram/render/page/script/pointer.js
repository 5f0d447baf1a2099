// What each gesture means, by the plot and the mark that it is on.
/** @import { Cloud } from "./cloud.js" */
/** @import { Explorer } from "./explorer.js" */
/** @import { Plot } from "./plot.js" */
import { itemAt, legendOf } from "./scenegraph.js";

/** Pixels within which a row answers a mouse, and a finger. */
const MOUSE_REACH = 10, FINGER_REACH = 20;
/** Up to this many rows, the selection follows a drag. Past it, it waits for the end. */
const FOLLOWED_ROWS = 200_000;

export class Pointer {
  /** @param {Explorer} chart */
  constructor(chart) {
    this.chart = chart;
    /** @type {any} The mark under the mouse, if Vega has a tooltip for it. */
    this.mark = undefined;
  }

  /** @returns {Point} */
  pointOf({ clientX, clientY }) {
    const { left, top } = this.chart.surface.getBoundingClientRect(), scale = this.chart.scale;
    return [(clientX - left) / scale, (clientY - top) / scale];
  }

  /** @param {Point} at */
  plotAt(at) {
    return this.chart.currentPlots().find((plot) => plot.holds(at));
  }

  /** @param {Point} at @returns {[Cloud, number] | undefined} */
  rowAt(at, reach = MOUSE_REACH) {
    const plot = this.plotAt(at), cloud = plot?.cloud;
    if (!cloud) return undefined;
    const row = plot.nearest(plot.local(at), reach, this.chart.maskOf(cloud));
    return row < 0 ? undefined : [cloud, row];
  }

  /** @param {Point | null} at */
  hover(at, reach = MOUSE_REACH, mark = this.mark) {
    const { chart } = this, found = at && mark?.mark.marktype !== "image" && this.rowAt(at, reach);
    const place = /** @type {Point} */ ((at ?? [0, 0]).map((own) => own * chart.scale));
    const isOnLegend = at && !this.plotAt(at) && chart.view && itemAt(chart.view, at, legendOf, 3);
    const answers = found && (found[0].spec.link || "neighbors" in found[0].spec);
    chart.surface.style.cursor = isOnLegend || answers ? "pointer" : "";
    if (!found) {
      chart.ring(null, 0);
      return chart.overlay.tell(
        place,
        Object.entries((at && mark?.tooltip) || {}).map((line) => line.map(String)),
      );
    }
    const [cloud, row] = found, values = cloud.values(row);
    const lines = cloud.titles().map((title, j) => [title, values[j] ?? chart.page.rules.missing]);
    chart.ring(cloud, row);
    chart.overlay.tell(place, lines, cloud.text(cloud.spec.picture, row));
  }

  /** @param {Point} at @param {PointerEvent} event */
  tap(at, event) {
    const { chart } = this, { view, selection } = chart, plot = this.plotAt(at);
    if (!view) return;
    const isFinger = event.pointerType === "touch", reach = isFinger ? FINGER_REACH : MOUSE_REACH;
    const entry = itemAt(view, at, legendOf, 3), click = plot?.spec.click;
    if (entry) {
      selection.isolate(Number(legendOf(entry)), entry.datum.value, event.shiftKey);
      return chart.select();
    }
    if (plot?.spec.seek) return this.seek(plot, at);
    const clicked = click && itemAt(view, at, ({ mark }) => mark.name === `${click.mark}_marks`, 3);
    const found = this.rowAt(at, reach), link = found?.[0].text(found[0].spec.link, found[1]);
    if (plot && clicked) this.choose(plot, clicked);
    else if (plot && found?.[0].neighbors(found[1]).length) this.markNeighbors(plot, ...found);
    else if (link && !isFinger) open(link, "_blank", "noopener,noreferrer");
    else if (!found) chart.dropRegions();
    const isSmall = ({ tooltip, mark }) => tooltip && mark.marktype !== "line";
    this.hover(at, reach, isFinger ? itemAt(view, at, isSmall, reach / 2) : this.mark);
  }

  /** @param {Plot} plot @param {Cloud} cloud @param {number} row */
  markNeighbors(plot, cloud, row) {
    const { selection } = this.chart, listed = [cloud.ids[row], ...cloud.neighbors(row)];
    const mask = selection.blank(cloud.spec.origin);
    for (const id of listed) mask[id] = 1;
    selection.clear();
    selection.regions.set(cloud.spec.origin, { mask, listed, plot: plot.spec.number });
    this.chart.overlay.outline([]);
    this.chart.select();
  }

  /** A factor shows its members, and a cell picks its rows. @param {Plot} plot */
  choose(plot, { datum, bounds: { x1, y1, x2, y2 }, mark }) {
    const { signal, fields } = /** @type {NonNullable<PlotSpec["click"]>} */ (plot.spec.click);
    const { chart } = this, cloud = plot.cloud;
    chart.view.signal(signal, Object.fromEntries(fields.map((field) => [field, [datum[field]]])));
    if (cloud && mark.marktype === "rect") {
      const mask = chart.selection.blank(cloud.spec.origin), { x, y } = plot.place(cloud);
      // Each row stands at the corner where its cell begins.
      const isAt = (own, low, high) => Math.abs(own - low) < (high - low) / 2;
      cloud.ids.forEach((id, i) => mask[id] = +(isAt(x[i], x1, x2) && isAt(y[i], y1, y2)));
      chart.selection.regions.set(cloud.spec.origin, { mask, plot: plot.spec.number });
    }
    chart.select();
  }

  /** Goes to the moment of a tour that is at this place along its trace. */
  seek(/** @type {Plot} */ plot, /** @type {Point} */ at) {
    const { player } = this.chart,
      ticks = plot.spec.seek ?? [],
      [[slope, intercept]] = plot.lines();
    const wanted = (plot.local(at)[0] - intercept) / slope,
      misses = ticks.map((x) => Math.abs(x - wanted));
    player?.seek(
      misses.indexOf(Math.min(...misses)) / (ticks.length - 1) * (player.clock.frames - 1),
    );
  }

  reset() {
    this.chart.reset();
  }

  /** @param {Point} at */
  takesTouch(at) {
    const plot = this.plotAt(at),
      selects = plot?.spec.pointable && this.chart.toolbar?.tool !== "move";
    return Boolean(
      plot &&
        (selects || plot.isZoomed || plot.spec.turns || plot.spec.seek ||
          this.chart.hooks.drag?.(plot, at)),
    );
  }

  /** @param {Point} from @param {PointerEvent} event @returns {Drag | undefined} */
  drag(from, event) {
    const { chart } = this, plot = this.plotAt(from);
    if (!plot) return undefined;
    const tool = event.altKey ? "lasso" : event.shiftKey ? "box" : chart.toolbar?.tool;
    const special = chart.hooks.drag?.(plot, from);
    if (special) return special;
    if (plot.spec.seek) return { move: (at) => this.seek(plot, at) };
    if (tool !== "move" && plot.cloud && plot.spec.pointable) {
      return this.enclosing(plot, plot.cloud, from, tool === "lasso");
    }
    if (plot.spec.turns) return { move: (_, [dx, dy]) => chart.turn(dx / 100, dy / 100) };
    return { move: (_, by) => this.zoom(1, from, by) };
  }

  /** @param {Plot} plot @param {Cloud} cloud @param {Point} from @param {boolean} isLasso @returns {Drag} */
  enclosing(plot, cloud, from, isLasso) {
    const { chart } = this, { origin } = cloud.spec, { left, top, width, height } = plot.box;
    let corners = [from];
    const apply = (/** @type {boolean} */ isFinal) => {
      const mask = chart.selection.blank(origin);
      chart.currentPlots();
      plot.enclose(corners.map((corner) => plot.local(corner)), mask);
      chart.selection.regions.set(origin, { mask, plot: plot.spec.number });
      chart.select(isFinal);
    };
    chart.player?.play(false);
    chart.unchoose();
    return {
      move([across, down]) {
        const x = Math.max(left, Math.min(across, left + width)),
          y = Math.max(top, Math.min(down, top + height));
        corners = isLasso ? [...corners, [x, y]] : [from, [x, from[1]], [x, y], [from[0], y]];
        chart.overlay.outline(corners);
        if (cloud.count <= FOLLOWED_ROWS) apply(false);
      },
      end: () => apply(true),
    };
  }

  /** Whether there was a plot to zoom. @param {number} factor @param {Point} at @param {Point} [by] */
  zoom(factor, at, by) {
    const plot = this.plotAt(at);
    if (!plot?.zooms) return false;
    plot.zoom(factor, plot.local(at), by);
    this.chart.navigate();
    return true;
  }

  /** @param {Point} at */
  suggestWheel(at) {
    if (this.plotAt(at)?.zooms) this.chart.toolbar?.remind();
  }
}
