// Redraws a component whenever the thing that it shows fires `change`.

export class Watch {
  #redraw;
  /** @type {EventTarget | undefined} */
  #followed;

  /** @param {import("../../../core/component.js").Component} component */
  constructor(component) {
    this.#redraw = () => component.update();
  }

  /** @param {EventTarget} [target] in place of the last */
  follow(target) {
    if (target === this.#followed) return;
    this.#followed?.removeEventListener("change", this.#redraw);
    target?.addEventListener("change", this.#redraw);
    this.#followed = target;
  }

  /** @param {AbortSignal} signal */
  until(signal) {
    signal.addEventListener("abort", () => this.follow());
  }
}
