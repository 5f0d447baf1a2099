// Turns a mouse, a pen or fingers into hovers, taps, drags and pinches, in the chart's pixels.

/** Pixels that a press may wander and still be a tap, and milliseconds between two that are one. */
const TAP_SLACK = 5, DOUBLE_TAP = 350;

/**
 * @param {HTMLElement} surface
 * @param {{
 *   pointOf(event: {clientX: number, clientY: number}): Point,
 *   hover(at: Point | null): void,
 *   tap(at: Point, event: PointerEvent): void,
 *   reset(): void,
 *   takesTouch(at: Point): boolean,
 *   drag(from: Point, event: PointerEvent): Drag | undefined,
 *   zoom(factor: number, at: Point, by?: Point): boolean,
 *   suggestWheel(at: Point): void,
 * }} target
 */
export function listen(surface, target) {
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  /** @type {Point | undefined} */
  let pressed;
  /** @type {Drag | undefined} */
  let drag;
  let lastTap = { time: -Infinity, at: [0, 0] };
  const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

  surface.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    pointers.set(event.pointerId, target.pointOf(event));
    surface.setPointerCapture(event.pointerId);
    drag?.end?.();
    [pressed, drag] = [pointers.size === 1 ? target.pointOf(event) : undefined, undefined];
  });

  surface.addEventListener("pointermove", (event) => {
    const at = target.pointOf(event), before = pointers.get(event.pointerId);
    if (!before) return target.hover(at);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      const middle = /** @type {Point} */ (before.map((own, j) => (own + other[j]) / 2));
      const factor = apart(at, other) / (apart(before, other) || 1);
      target.zoom(factor, middle, [(at[0] - before[0]) / 2, (at[1] - before[1]) / 2]);
    } else if (pressed) {
      if (apart(at, pressed) < TAP_SLACK) return;
      const isUpright = Math.abs(at[1] - pressed[1]) > Math.abs(at[0] - pressed[0]);
      const scrolls = event.pointerType === "touch" && isUpright && !target.takesTouch(pressed);
      [drag, pressed] = [scrolls ? undefined : target.drag(pressed, event), undefined];
      target.hover(null);
    }
    drag?.move(at, [at[0] - before[0], at[1] - before[1]]);
    pointers.set(event.pointerId, at);
  });

  /** @param {PointerEvent} event */
  function release(event) {
    if (!pointers.delete(event.pointerId)) return;
    drag?.end?.();
    if (pressed && event.type === "pointerup") {
      const isSecond = event.timeStamp - lastTap.time < DOUBLE_TAP &&
        apart(pressed, lastTap.at) < 2 * TAP_SLACK;
      lastTap = { time: isSecond ? -Infinity : event.timeStamp, at: pressed };
      if (isSecond) target.reset();
      else target.tap(pressed, event);
    }
    pressed = drag = undefined;
  }
  surface.addEventListener("pointerup", release);
  surface.addEventListener("pointercancel", release);
  surface.addEventListener(
    "pointerleave",
    (event) => event.pointerType === "touch" || target.hover(null),
  );

  // A finger scrolls the page, unless the plot under it has a use for it.
  surface.addEventListener("touchstart", (event) => {
    const isOurs = event.touches.length > 1 || target.takesTouch(target.pointOf(event.touches[0]));
    if (isOurs && event.cancelable) event.preventDefault();
  }, { passive: false });

  // So does the wheel. A touchpad's pinch comes with Control.
  surface.addEventListener("wheel", (event) => {
    const at = target.pointOf(event), turned = event.deltaY * (event.deltaMode ? 20 : 1);
    if (!event.ctrlKey && !event.metaKey) return target.suggestWheel(at);
    if (target.zoom(2 ** (-Math.max(-60, Math.min(turned, 60)) / 100), at)) event.preventDefault();
  }, { passive: false });
}
