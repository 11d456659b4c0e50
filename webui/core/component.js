// The base of every custom element: it draws what `render` describes, and reads from the engine.

import { get } from "./api.js";
import { draw } from "./dom.js";
import { Reading } from "./reading.js";

/** @import { GetArgs, GetPath, Got } from "./api.js" */
/** @import { Content, Drawing } from "./dom.js" */

export class Component extends HTMLElement {
  /** @type {Drawing} */
  #drawing = new Map();
  /** @type {Reading<any>[]} */
  #readings = [];
  /** @type {AbortController | undefined} */
  #life;
  #isDue = false;

  /** @returns {Content} */
  render() {
    return null;
  }

  /** Runs as the element joins the page. @param {AbortSignal} _signal aborted as it leaves */
  start(_signal) {}

  /** Runs after each drawing. */
  drawn() {}

  /** Draw again soon, after changing these fields. @param {Partial<this> | object} [changes] */
  update(changes) {
    Object.assign(this, changes);
    if (this.#isDue) return;
    this.#isDue = true;
    queueMicrotask(() => {
      if (this.#isDue && this.isConnected) this.#draw();
      else this.#isDue = false;
    });
  }

  /**
   * Keep an answer at hand. It is asked for again when `args` gives something else, and `every`
   * so many ms while the tab is in view. While `args` gives null, nothing is asked.
   * @template {GetPath} P
   * @param {P} path
   * @param {() => GetArgs<P> | null} args
   * @param {{ every?: number }} [options]
   * @returns {Reading<Got<P>>}
   */
  read(path, args, { every } = {}) {
    const reading = new Reading({
      args,
      ask: (given, signal) => get(path, given, signal),
      changed: () => this.update(),
      every,
    });
    this.#readings.push(reading);
    return reading;
  }

  /** Tell the elements around this one. @param {string} type @param {unknown} [detail] */
  fire(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail, bubbles: true }));
  }

  connectedCallback() {
    if (this.#life) return;
    this.#life = new AbortController();
    this.start(this.#life.signal);
    this.#draw();
  }

  /** A move within the page is a removal and an insertion, and must end nothing. */
  disconnectedCallback() {
    queueMicrotask(() => {
      if (this.isConnected) return;
      this.#life?.abort();
      this.#life = undefined;
      for (const reading of this.#readings) reading.stop();
    });
  }

  #draw() {
    this.#isDue = false;
    for (const reading of this.#readings) reading.follow();
    this.#drawing = draw(this, this.render(), this.#drawing);
    this.drawn();
  }
}
