// A frame in which any drawing of a known size can be moved and zoomed.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";
import { clamp, fitted, inDrawing, kept, MARGIN, opening, shiftToShow, zoomed } from "./camera.js";
import { steer, ZOOM_STEP } from "./gestures.js";

/** @import { Camera, Point, Size } from "./camera.js" */

useStyles(import.meta.url);

const HEIGHT = { least: 220, most: 620, ofTheWindow: 0.75 };
const HELP = "Drag or use the arrow keys to move. Ctrl and the wheel, or + and −, zoom. 0 fits.";

export class Viewport extends Component {
  /** @type {import("../core/dom.js").Content} */
  content = null;
  /** @type {Size} */
  size = { width: 1, height: 1 };
  label = "Drawing";
  /** A selector for what should be in view. It is sought whenever it changes. */
  sought = "";
  /** @type {Camera} */
  #camera = { x: 0, y: 0, scale: 1 };
  /** @type {Size} */
  #frame = { width: 0, height: 0 };
  /** Until someone moves it, the drawing follows the size of the frame. */
  #isMoved = false;
  /** It has moved to show something, and stays there until the frame changes. */
  #isHeld = false;
  #found = "";

  /** @override @param {AbortSignal} signal */
  start(signal) {
    steer(this, this, signal);
    const observer = new ResizeObserver(([{ contentRect }]) => {
      this.#frame = { width: contentRect.width, height: contentRect.height };
      this.#found = "";
      this.#isHeld = false;
      // Changing the height from within an observer would be an error.
      requestAnimationFrame(() => this.drawn());
    });
    observer.observe(this);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** @override */
  render() {
    const style = { width: `${this.size.width}px`, height: `${this.size.height}px` };
    const onfocusin = (/** @type {{ target: Element }} */ { target }) =>
      target.matches(":focus-visible") && this.reveal(target);
    const tool = (/** @type {string} */ name, /** @type {string} */ text, onclick = () => {}) =>
      h("button.quiet.small", { type: "button", "aria-label": name, onclick }, text);
    const lens = { role: "group", tabindex: 0, "aria-label": this.label, "aria-description": HELP };
    return [
      h("div.lens", lens, h("div.drawing", { style, onfocusin }, this.content)),
      h("div.tools", { title: HELP }, [
        tool("Zoom out", "−", () => this.zoom(1 / ZOOM_STEP)),
        tool("Zoom in", "+", () => this.zoom(ZOOM_STEP)),
        tool("Fit", "Fit", () => this.fit()),
      ]),
    ];
  }

  /** @override */
  drawn() {
    if (!this.#frame.width) return;
    const { scale } = opening(this.size, { ...this.#frame, height: Infinity });
    const most = Math.min(HEIGHT.most, innerHeight * HEIGHT.ofTheWindow);
    const height = Math.round(clamp(this.size.height * scale + 3 * MARGIN, HEIGHT.least, most));
    this.style.setProperty("--natural-height", `${height}px`);
    // The observer has yet to report that height, and a drawing that has moved would keep the old.
    if (this.sought !== this.#found) this.#frame.height = this.clientHeight;
    if (!this.#isMoved && !this.#isHeld) this.#show(opening(this.size, this.#frame));
    if (this.sought === this.#found) return;
    this.#found = this.sought;
    const sought = this.sought && this.querySelector(this.sought);
    if (sought) this.reveal(sought);
  }

  get scale() {
    return this.#camera.scale;
  }

  /** @param {number} x @param {number} y */
  pan(x, y) {
    this.#move({ ...this.#camera, x: this.#camera.x + x, y: this.#camera.y + y });
  }

  /** @param {number} factor @param {Point} [still] in the window */
  zoom(factor, still) {
    const middle = { x: this.#frame.width / 2, y: this.#frame.height / 2 };
    const { scale } = fitted(this.size, this.#frame);
    this.#move(zoomed(this.#camera, factor, still ? this.#inFrame(still) : middle, scale));
  }

  fit() {
    this.#move(fitted(this.size, this.#frame));
  }

  /** @param {Element} element */
  reveal(element) {
    const box = element.getBoundingClientRect();
    const corner = this.#inFrame(box);
    const x = shiftToShow(corner.x, box.width, this.#frame.width);
    const y = shiftToShow(corner.y, box.height, this.#frame.height);
    if (!x && !y) return;
    const camera = { ...this.#camera, x: this.#camera.x + x, y: this.#camera.y + y };
    this.#isHeld = true;
    this.#show(kept(camera, this.size, this.#frame));
  }

  /** @param {Point} point in the window @returns {Point} in the drawing */
  pointAt(point) {
    return inDrawing(this.#camera, this.#inFrame(point));
  }

  /** @param {Point} point in the window */
  #inFrame({ x, y }) {
    const { left, top } = this.getBoundingClientRect();
    return { x: x - left, y: y - top };
  }

  /** @param {Camera} camera */
  #move(camera) {
    this.#isMoved = true;
    this.#show(kept(camera, this.size, this.#frame));
  }

  /** @param {Camera} camera */
  #show(camera) {
    this.#camera = camera;
    const drawing = /** @type {HTMLElement} */ (this.querySelector(".drawing"));
    drawing.style.transform = `translate(${camera.x}px, ${camera.y}px) scale(${camera.scale})`;
  }
}

customElements.define("pipo-viewport", Viewport);
