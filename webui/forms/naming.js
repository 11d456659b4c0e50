// <pipo-naming>: a name that other things depend on, so it changes only on Enter or on leaving.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { VERBATIM } from "../parts/actions.js";
import { prose } from "../parts/text.js";

/** @typedef {(name: string) => string | void | Promise<string | void>} Rename gives why not */

/** @param {string} label @param {string} name @param {Rename} rename */
export function naming(label, name, rename) {
  return h("pipo-naming", { ".label": label, ".name": name, ".rename": rename });
}

class Naming extends Component {
  label = "";
  name = "";
  /** @type {Rename} */
  rename = () => {};
  /** @type {{ over: string, text: string, refusal?: string | void } | undefined} */
  typed;

  /** @override */
  render() {
    if (this.typed?.over !== this.name) this.typed = undefined;
    const { text = this.name, refusal } = this.typed ?? {};
    return [
      h("input.mono", {
        ...VERBATIM,
        ".value": text,
        "aria-label": this.label,
        "aria-invalid": Boolean(refusal),
        autocomplete: "off",
        oninput: (/** @type {any} */ { target }) =>
          this.update({ typed: { over: this.name, text: target.value } }),
        onchange: () => this.#settle(),
        onkeydown: (/** @type {KeyboardEvent} */ event) => {
          // Escape and undo are for the text that is not settled yet.
          if (!this.typed || !/^(Escape|z|y)$/i.test(event.key)) return;
          event.stopPropagation();
          if (event.key === "Escape") this.update({ typed: undefined });
        },
      }),
      refusal ? h("small.mistake", { role: "alert" }, prose(refusal)) : null,
    ];
  }

  async #settle() {
    const { typed } = this;
    const name = typed?.text.trim();
    if (!typed || !name || name === this.name) return this.update({ typed: undefined });
    typed.refusal = await this.rename(name);
    this.update();
  }
}

customElements.define("pipo-naming", Naming);
