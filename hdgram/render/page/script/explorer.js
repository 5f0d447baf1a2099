// A live chart. It keeps what the reader has done, and has Vega and the painters draw that.
import { unpack } from "./blobs.js";
import { Cloud } from "./cloud.js";
import { element } from "./dom.js";
import { listen } from "./gestures.js";
import { placeLabels } from "./labels.js";
import { fitted } from "./layout.js";
import { Overlay } from "./overlay.js";
import { Painter } from "./painter.js";
import { Panel } from "./panel.js";
import { Player } from "./player.js";
import { Plot } from "./plot.js";
import { Pointer } from "./pointer.js";
import { patched, plotBoxes } from "./scenegraph.js";
import { Selection } from "./selection.js";
import { Toolbar } from "./toolbar.js";

const FITTING_TRIES = 5;

export class Explorer {
  /**
   * @param {HTMLElement} container
   * @param {{
   *   isAlone?: boolean, select?: () => void, drag?: (plot: Plot, from: Point) => Drag | undefined,
   * }} hooks A chart that `isAlone` has the page's keys, and sets the height of its frame.
   */
  constructor(container, hooks = {}) {
    this.hooks = hooks;
    this.page = /** @type {Payload} */ ({});
    /** @type {any} Vega's view, once it is drawn. */
    this.view = undefined;
    /** @type {any[]} */
    this.blobs = [];
    /** @type {Plot[]} */
    this.plots = [];
    /** @type {Map<number, Point>} */
    this.zoomed = new Map();
    this.camera = { yaw: 0, pitch: 0 };
    /** Pixels of the screen to one of the chart's, which is less than one if nothing else fits. */
    this.scale = 1;
    this.room = 0;
    /** @type {Promise<unknown>} Settles when the chart has been drawn. */
    this.ready = Promise.resolve();
    /** @type {Toolbar | undefined} */
    this.toolbar = undefined;
    /** @type {Player | undefined} */
    this.player = undefined;
    this.selection = new Selection();
    this.overlay = new Overlay();
    this.pointer = new Pointer(this);
    this.panel = new Panel(this.selection, {
      clear: () => this.deselect(),
      isolate: (legend, label) => {
        this.selection.isolate(legend, label, false);
        this.select();
      },
      ring: (cloud, row) => this.ring(cloud, row),
    });
    this.holder = element("div");
    this.surface = element(
      "div",
      { className: "hd-surface" },
      this.holder,
      this.overlay.drawing,
      this.overlay.tooltip,
    );
    this.figure = element("div", { className: "hd-figure" }, this.surface);
    this.root = element(
      "div",
      { className: "hd-chart", tabIndex: 0 },
      element("style", {}, hdgram.style),
      this.figure,
      this.panel.root,
    );
    this.root.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take the keys
    container.append(this.root);
    listen(this.surface, this.pointer);
    this.surface.addEventListener("pointerdown", () => this.root.focus({ preventScroll: true }));
    (hooks.isAlone ? document.documentElement : this.root).addEventListener(
      "keydown",
      (event) => this.press(event),
    );
    this.watcher = new ResizeObserver(() => this.onResize());
    this.watcher.observe(this.root);
  }

  /** Draws a chart, or a newer version of the same, which keeps the zoom and the selection. */
  show(/** @type {Payload} */ page) {
    return this.queue(async () => {
      const blobs = await Promise.all(page.blobs.map(unpack));
      this.close();
      const clouds = this.selection.clouds = page.clouds.map((spec) => new Cloud(spec, blobs));
      [this.page, this.blobs] = [page, blobs];
      this.plots = page.plots.map((spec) => new Plot(spec, clouds, this.zoomed));
      for (const [name, color] of Object.entries(page.theme)) {
        this.root.style.setProperty(`--${name}`, color);
      }
      const isFirst = !this.toolbar;
      if (isFirst) this.addControls();
      await this.draw();
      if (isFirst) this.player?.play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
    });
  }

  /** @param {() => Promise<unknown>} work */
  queue(work) {
    return this.ready = this.ready.then(work).catch((error) => {
      this.holder.textContent = `The chart could not be drawn: ${error}`;
      console.error(error);
    });
  }

  addControls() {
    this.toolbar = new Toolbar(this.page, {
      zoomAll: (factor) => this.zoomAll(factor),
      reset: () => this.reset(),
      prepare: () => this.selection.prepare(),
      search: (query) => {
        this.selection.query = query;
        this.select();
      },
    });
    this.figure.before(this.toolbar.root);
    if (!this.page.clock) return;
    this.player = new Player(this.page.clock, () => this.view, () => this.onMove());
    this.surface.after(this.player.root);
  }

  async draw() {
    const { spec, plots, rules } = this.page, room = this.room = this.root.clientWidth;
    const options = {
      actions: false,
      renderer: "canvas",
      hover: false,
      defaultStyle: false,
      expressionFunctions: { invoke: { fn: (own, ...inputs) => own?.(...inputs) } },
      patch: (compiled) => patched(compiled, plots),
      tooltip: (_handler, _event, item, value) => this.pointer.mark = value ? item : undefined,
    };
    let view, width = 0;
    for (let tries = 0, excess = 0; tries < FITTING_TRIES; tries++) {
      this.close();
      view?.finalize();
      ({ view } = await hdgram.vegaEmbed(
        this.holder,
        tries ? fitted(spec, room, excess, rules) : spec,
        options,
      ));
      width = parseFloat(this.holder.querySelector("canvas")?.style.width ?? "") || view._viewWidth;
      if (width <= room || !room) break;
      excess += tries ? width - room + 2 : 0;
    }
    this.view = view;
    this.measure();
    this.surface.ariaLabel = spec.description;
    const painters = new Map(
      this.plots.flatMap((plot) =>
        plot.spec.painted.map((
          place,
        ) => [place, new Painter(this.selection.clouds[place], plot, rules, () => this.refresh())])
      ),
    );
    view.signal("paint", (place, basis, now) => {
      const painter = /** @type {Painter} */ (painters.get(place));
      Object.assign(painter.plot, { basis, now });
      return painter.paint(this.maskOf(painter.cloud));
    });
    this.turn(0, 0);
    this.navigate();
    this.select(false);
    await this.player?.show(this.player.frame);
    await view.runAsync();
  }

  close() {
    this.view?.finalize();
    this.view = undefined;
  }

  /** Finds the plots, and shrinks a chart that is still too wide. */
  measure() {
    const canvas = this.holder.querySelector("canvas"), boxes = plotBoxes(this.view);
    const [width, height] = [canvas?.offsetWidth ?? 0, canvas?.offsetHeight ?? 0];
    for (const plot of this.plots) plot.box = boxes.get(plot.spec.number) ?? plot.box;
    this.scale = Math.min(1, this.room / width || 1);
    Object.assign(this.holder.style, { transform: `scale(${this.scale})`, width: `${width}px` });
    Object.assign(this.surface.style, {
      width: `${width * this.scale}px`,
      height: `${height * this.scale}px`,
    });
    this.overlay.drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
  }

  onResize() {
    const frame = /** @type {HTMLElement | null} */ (this.hooks.isAlone ? frameElement : null);
    if (frame) frame.style.height = `${document.documentElement.offsetHeight + 2}px`;
    const isStale = () => this.view && Math.abs(this.root.clientWidth - this.room) > 20;
    if (isStale()) this.queue(async () => isStale() && await this.draw());
  }

  /** The plots, as they stand at this moment. */
  currentPlots() {
    if (!this.view) return [];
    for (const plot of this.plots) {
      const { basis, now } = plot.spec;
      Object.assign(plot, {
        basis: basis ? this.view.signal(basis) : undefined,
        now: now ? this.view.signal(now) : 0,
      });
    }
    return this.plots;
  }

  /** @param {Cloud} cloud */
  maskOf(cloud) {
    return this.selection.masks.get(cloud.spec.origin) ?? null;
  }

  /** Rings a row in each plot that shows it. @param {Cloud | null} cloud @param {number} row */
  ring(cloud, row) {
    const centres = (cloud ? this.currentPlots() : []).flatMap((plot) => {
      const own = plot.cloud,
        isShown = own && plot.spec.pointable && own.spec.origin === cloud?.spec.origin;
      const place = isShown ? own.find(cloud.ids[row]) : -1;
      if (!own || place < 0) return [];
      const { x, y } = plot.place(own);
      return [/** @type {Point} */ ([x[place] + plot.box.left, y[place] + plot.box.top])].filter((
        at,
      ) => plot.holds(at));
    });
    this.overlay.ring(centres);
  }

  /** The rows have moved from under whatever was drawn over them. */
  onMove() {
    this.overlay.outline([]);
    this.overlay.ring([]);
  }

  /** Draws the signals that have been set. The rows are painted once, however many changed. */
  refresh() {
    const { view } = this;
    view?.signal("revision", view.signal("revision") + 1).runAsync().then(() =>
      view === this.view && this.measure()
    );
  }

  navigate() {
    const { view, page: { rules } } = this;
    for (const plot of view ? this.plots : []) {
      for (const { key, isLog } of plot.spec.axes.filter(({ key }) => key !== null)) {
        view.signal(
          `zoomed${key}`,
          this.zoomed.get(key ?? -1)?.map((end) => isLog ? 10 ** end : end) ?? null,
        );
      }
      for (const labels of plot.spec.labels) {
        view.data(labels.name, placeLabels(labels, plot, this.blobs, rules));
      }
    }
    this.onMove();
    this.overlay.tell([0, 0], []);
    this.refresh();
  }

  /** @param {number} factor */
  zoomAll(factor) {
    const before = new Map(this.zoomed), after = new Map();
    for (const plot of this.plots.filter(({ zooms }) => zooms)) {
      plot.zoom(factor, [plot.box.width / 2, plot.box.height / 2]);
      // Plots may share an axis, which is to be zoomed just once.
      for (const { key } of plot.spec.axes) {
        if (key === null) continue;
        after.set(key, this.zoomed.get(key));
        if (before.has(key)) this.zoomed.set(key, /** @type {Point} */ (before.get(key)));
        else this.zoomed.delete(key);
      }
    }
    for (const [key, domain] of after) this.zoomed.set(key, domain);
    this.navigate();
  }

  /** @param {number} yaw @param {number} pitch */
  turn(yaw, pitch) {
    if (!this.page.plots.some(({ turns }) => turns)) return;
    const { camera } = this;
    camera.yaw += yaw;
    camera.pitch = Math.max(-Math.PI / 2, Math.min(camera.pitch + pitch, Math.PI / 2));
    this.view?.signal("yaw", camera.yaw).signal("pitch", camera.pitch).runAsync();
    this.onMove();
  }

  /** Shows the selection. One that `isFinal` is reported too. */
  select(isFinal = true) {
    const { view, selection, page } = this;
    selection.update();
    for (const { origin } of page.clouds) {
      view?.signal(`picked${origin}`, selection.masks.get(origin) ?? null);
    }
    page.legends.forEach((labels, legend) => {
      const kept = selection.isolated.get(legend);
      view?.signal(`dimmed${legend}`, kept ? labels.filter((label) => !kept.has(label)) : []);
    });
    if (this.toolbar && this.toolbar.box.value !== selection.query) {
      this.toolbar.box.value = selection.query;
    }
    this.refresh();
    this.panel.update(page.rules);
    if (isFinal) this.hooks.select?.();
  }

  /** Lets go of any chosen cell or factor. */
  unchoose() {
    for (const { click } of this.page.plots) if (click) this.view?.signal(click.signal, {});
  }

  dropRegions() {
    this.selection.regions.clear();
    this.overlay.outline([]);
    this.unchoose();
    this.select();
  }

  deselect() {
    this.selection.clear();
    this.dropRegions();
  }

  reset() {
    this.zoomed.clear();
    this.turn(-this.camera.yaw, -this.camera.pitch);
    this.navigate();
    this.deselect();
  }

  /** Esc clears a selection, and with none resets the view. @param {KeyboardEvent} event */
  press(event) {
    const { key, target } = event;
    if (key === "Escape") {
      return this.selection.masks.size || this.selection.isolated.size
        ? this.deselect()
        : this.reset();
    }
    const isTyped = target === this.toolbar?.box ||
      (key === " " && target instanceof HTMLButtonElement);
    if (isTyped || event.ctrlKey || event.metaKey || event.altKey) return;
    const factor = { "+": 2, "=": 2, "-": 0.5 }[key];
    if (factor) this.zoomAll(factor);
    if (factor || this.player?.press(key)) event.preventDefault();
  }

  destroy() {
    this.player?.play(false);
    this.watcher.disconnect();
    this.close();
  }
}
