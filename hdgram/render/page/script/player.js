// Play, pause and scrub. The clock is the wall's, so a slow machine drops frames and keeps pace.
import { button, element } from "./dom.js";

/** Projections that differ by more than this in any weight are a cut, with nothing between. */
const LARGEST_GLIDE = 0.15;

export class Player {
  /** @param {Clock} clock @param {() => any} viewOf @param {() => void} onmove */
  constructor(clock, viewOf, onmove) {
    this.clock = clock;
    this.viewOf = viewOf;
    this.onmove = onmove;
    this.frame = 0;
    this.playing = false;
    this.request = 0;
    this.toggle = button("", "Play or pause (Space)", () => this.play(!this.playing));
    this.slider = element("input", {
      type: "range",
      name: "frame",
      min: 0,
      max: clock.frames - 1,
      value: 0,
      ariaLabel: "Time",
      autocomplete: "off",
      onpointerdown: () => this.play(false),
      oninput: () => this.seek(this.slider.valueAsNumber),
    });
    this.readout = element("output");
    this.root = element("div", { className: "hd-player" }, this.toggle, this.slider, this.readout);
  }

  /** @param {boolean} playing */
  play(playing) {
    const wasPlaying = this.playing;
    this.playing = playing;
    this.toggle.textContent = playing ? "Pause" : "Play";
    cancelAnimationFrame(this.request);
    if (!playing) return wasPlaying ? this.show(Math.round(this.frame)) : undefined;
    const { frames, seconds } = this.clock;
    let before = performance.now(), time = this.frame;
    const tick = (/** @type {number} */ now) => {
      time = (time + Math.min(Math.max(now - before, 0), 250) / 1000 / seconds * frames) % frames;
      before = now;
      this.request = requestAnimationFrame(tick);
      this.show(Math.min(time, frames - 1));
    };
    this.request = requestAnimationFrame(tick);
  }

  /** @param {number} frame */
  seek(frame) {
    this.playing = false;
    this.play(false);
    this.show(Math.max(0, Math.min(Math.round(frame), this.clock.frames - 1)));
  }

  /** By one of the data's own times, or else by one frame. @param {number} direction */
  step(direction) {
    const { frames, times } = this.clock, stride = times ? (frames - 1) / (times.length - 1) : 1;
    const place = this.frame / stride + direction * 1e-6;
    this.seek(stride * (direction > 0 ? Math.ceil(place) : Math.floor(place)));
  }

  /** Whether the key was the player's. @param {string} key */
  press(key) {
    const action = {
      " ": () => this.play(!this.playing),
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
      Home: () => this.seek(0),
      End: () => this.seek(Infinity),
    }[key];
    action?.();
    return Boolean(action);
  }

  /** @param {number} frame */
  async show(frame) {
    const view = this.viewOf(), { frames, seconds, tours, now, times } = this.clock;
    this.frame = frame;
    this.slider.valueAsNumber = Math.round(frame);
    if (!view) return;
    for (const tour of tours) {
      view.signal(
        `steered${tour}`,
        this.playing ? glide(view.signal(`bases${tour}`), frame / (frames - 1)) : null,
      );
    }
    this.onmove();
    await view.signal("frame", frame).runAsync();
    const text = times
      ? times[Math.round(view.signal(now))]
      : `${(frame / (frames - 1) * seconds).toFixed(1)} s`;
    this.readout.textContent = this.slider.ariaValueText = text;
  }
}

/** A tour between two of its frames, so that it is as smooth as the screen. */
function glide(/** @type {number[][][]} */ bases, /** @type {number} */ progress) {
  const place = progress * (bases.length - 1), [from, to] = bases.slice(place | 0, (place | 0) + 2);
  const isNear = to &&
    from.every((own, j) => own.every((weight, i) => Math.abs(to[j][i] - weight) < LARGEST_GLIDE));
  return isNear
    ? from.map((own, j) => own.map((weight, i) => weight + (to[j][i] - weight) * (place % 1)))
    : null;
}
