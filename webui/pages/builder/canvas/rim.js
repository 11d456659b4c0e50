// While something is dragged near the rim of a stage, the drawing slides to show what lies beyond.

/** @import { Point } from "../../../graph/camera.js" */
/** @import { Viewport } from "../../../graph/viewport.js" */

const RIM = 36;
const FASTEST = 14;
// What comes from the palette has to cross the rim, and should not move the drawing as it does.
const AFTER_MS = 250;

export class Rim {
  #frame = 0;
  #since = 0;
  #onSlide;

  /** @param {() => void} onSlide */
  constructor(onSlide) {
    this.#onSlide = onSlide;
  }

  /** @param {Viewport | undefined} viewport @param {Point | null} point in the window; null stops it */
  follow(viewport, point) {
    cancelAnimationFrame(this.#frame);
    const box = viewport?.getBoundingClientRect();
    const x = box && point ? push(point.x, box.left, box.right) : 0;
    const y = box && point ? push(point.y, box.top, box.bottom) : 0;
    this.#since = x || y ? this.#since || performance.now() : 0;
    if (!this.#since) return;
    this.#frame = requestAnimationFrame(() => {
      if (performance.now() - this.#since > AFTER_MS) {
        viewport?.pan(x, y);
        this.#onSlide();
      }
      this.follow(viewport, point);
    });
  }
}

/** @param {number} at @param {number} start @param {number} end */
function push(at, start, end) {
  const depth = (/** @type {number} */ inset) => Math.min(Math.max(RIM - inset, 0) / RIM, 1);
  return (depth(at - start) - depth(end - at)) * FASTEST;
}
