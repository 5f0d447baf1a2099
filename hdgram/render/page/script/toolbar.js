// A button for each gesture that the chart has, and the search box.
import { button, element } from "./dom.js";

const TOOLS = {
  move: ["Move", "Drag to pan, or to turn a cube"],
  box: ["Box", "Drag to select a rectangle (or hold Shift)"],
  lasso: ["Lasso", "Draw around rows to select them (or hold Alt)"],
};

export class Toolbar {
  /**
   * @param {Payload} page
   * @param {{zoomAll(factor: number): void, reset(): void, search(query: string): void, prepare(): void}} actions
   */
  constructor(page, actions) {
    const zooms = page.plots.some(({ axes }) => axes.some(({ key }) => key !== null));
    const selects = page.plots.some(({ pointable }) => pointable);
    const searched = new Set(
      page.clouds.flatMap(({ fields }) =>
        fields.filter((field) => field.searched).map((field) => field.title)
      ),
    );
    this.tool = "move";
    this.tools = Object.entries(TOOLS).map(([name, [text, title]]) =>
      Object.assign(button(text, title, () => this.choose(name)), { name })
    );
    const placeholder = `Search ${[...searched].join(", ")}`;
    this.box = element("input", {
      type: "search",
      placeholder,
      ariaLabel: placeholder,
      autocomplete: "off",
      oninput: () => actions.search(this.box.value),
      onfocus: actions.prepare,
    });
    const hints = [
      zooms && (matchMedia("(hover: none)").matches ? "pinch to zoom" : "Ctrl + scroll to zoom"),
      page.isolates && "click the legend to isolate",
      page.clouds.some((cloud) => "neighbors" in cloud) && "click a row for its neighbours",
    ];
    this.hint = element("span", { className: "hd-quiet" }, hints.filter(Boolean).join(" · "));
    const group = (...buttons) => element("span", { className: "hd-group" }, ...buttons);
    this.root = element(
      "div",
      { className: "hd-toolbar", role: "toolbar" },
      selects && group(...this.tools),
      zooms &&
        group(
          button("+", "Zoom in (+)", () => actions.zoomAll(2)),
          button("−", "Zoom out (−)", () => actions.zoomAll(0.5)),
        ),
      (zooms || selects || page.plots.some(({ click }) => click)) &&
        button("Reset", "Reset (Esc, or double-click)", actions.reset),
      searched.size > 0 && this.box,
      this.hint,
    );
    this.choose(page.brushed && selects ? "box" : "move");
  }

  /** @param {string} tool */
  choose(tool) {
    this.tool = tool;
    for (const own of this.tools) own.ariaPressed = String(own.name === tool);
  }

  /** Draws the eye to the hint. */
  remind() {
    if (!this.hint.getAnimations().length) {
      this.hint.animate({
        color: ["var(--ink)", "var(--ink)"],
        textDecoration: ["underline", "underline"],
      }, 900);
    }
  }
}
