// The small likeness of a block that follows the pointer from the palette.

import { draw, h } from "../../../core/dom.js";
import { looksOf } from "../../../graph/looks.js";
import { emoji } from "../../../parts/text.js";

export class Ghost {
  #element = Object.assign(document.createElement("div"), { className: "palette-ghost" });

  /** @param {import("../edits/offers.js").Offer} offer */
  constructor(offer) {
    const looks = looksOf(offer);
    this.#element.style.setProperty("--colour", looks.colour);
    draw(this.#element, [emoji(looks.emoji), h("strong", null, offer.title)]);
  }

  /** @param {import("../../../graph/camera.js").Point} point in the window */
  show({ x, y }) {
    if (!this.#element.isConnected) document.body.append(this.#element);
    this.#element.style.translate = `${x + 10}px ${y + 10}px`;
  }

  remove() {
    this.#element.remove();
  }
}
