// Shows the chart, and reports brushes, paint clicks and axis drags to Python.

function signalOf(view, name) {
  try {
    return view.signal(name);
  } catch {
    return undefined; // Vega has no way to ask whether a signal exists
  }
}

function reportBrush(view, model) {
  const brush = signalOf(view, "brush");
  if (brush === undefined) return;
  const held = {};
  for (const field of Object.keys(brush)) {
    if (/^x\d+$/.test(field)) held[field.slice(1)] = signalOf(view, `held${field.slice(1)}`);
  }
  model.send({ kind: "brush", brush, held });
}

// Turns pointer moves into positions in the unit circle, for the axis tip that was pressed.
function steerer(view, model, event, item) {
  const plot = item.mark.name.match(/\d+/)[0];
  const tour = model.get("_spec").params.find((p) => p.name === `tour${plot}`).value;
  const [x, y] = ["x", "y"].map((axis) => view.scale(`plot${plot}_${axis}`));
  const feature = item.datum.owner;
  const [left, top] = [event.clientX - item.x, event.clientY - item.y];
  view.signal("playing", false).runAsync();
  return (move) => {
    const to = [x.invert(move.clientX - left), y.invert(move.clientY - top)];
    model.send({ kind: "steer", signal: `steered${tour}`, basis: view.signal(`basis${tour}`), feature, to });
  };
}

function paintButtons(model) {
  const bar = document.createElement("div");
  for (const [group, color] of Object.entries(model.get("_paints"))) {
    const button = bar.appendChild(document.createElement("button"));
    button.textContent = `Paint ${group}`;
    button.style.cssText = `margin: 6px 0 0 12px; border: 2px solid ${color}; border-radius: 4px; cursor: pointer`;
    button.onclick = () => model.send({ kind: "paint", group });
  }
  return bar;
}

function render({ model, el }) {
  const box = el.appendChild(document.createElement("div"));
  el.appendChild(paintButtons(model));
  const listeners = new AbortController();
  let chart, steer, brushed;

  async function draw() {
    const kept = ["frame", "playing", "yaw", "pitch"].map((name) => [name, chart && signalOf(chart.view, name)]);
    chart?.finalize();
    chart = await window.vegaEmbed(box, structuredClone(model.get("_spec")), { actions: false });
    const view = (box.view = chart.view);
    for (const [name, value] of kept) if (value !== undefined) view.signal(name, value);
    if (signalOf(view, "brush") !== undefined) view.addSignalListener("brush", () => (brushed = true));
    view.addEventListener("pointerdown", (event, item) => {
      if (item?.mark?.name?.startsWith("handles")) steer = steerer(view, model, event, item);
    });
    await view.runAsync();
    follow();
  }

  function follow() {
    for (const [name, value] of Object.entries(model.get("_signals"))) chart.view.signal(name, value);
    chart.view.runAsync();
  }

  function release() {
    steer = undefined;
    setTimeout(() => {
      if (brushed) reportBrush(chart.view, model);
      brushed = false;
    }, 30);
  }

  window.addEventListener("pointermove", (event) => steer?.(event), listeners);
  window.addEventListener("pointerup", release, listeners);
  box.addEventListener("dblclick", release, listeners);
  model.on("change:_spec", draw);
  model.on("change:_signals", follow);
  draw();
  return () => {
    listeners.abort();
    chart?.finalize();
  };
}

export default { render };
