// <pipo-branches .draft .place>: a route's branches in order. Wires follow what is done to them.

import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import { naming } from "../../../forms/naming.js";
import {
  adder,
  fieldOf,
  focusIn,
  moved,
  movers,
  problemsShown,
  tool,
} from "../../../forms/pieces.js";
import { inside, lasting, lone } from "../../../forms/place.js";
import { toastError } from "../../../parts/toasts.js";
import { addBranch, removeBranch, renameBranch } from "../edits/branches.js";
import { mappingOf } from "../edits/mappings.js";
import { Refusal } from "../edits/refusal.js";

/** @import { Draft } from "../draft.js" */

class Branches extends Component {
  /** @type {Draft | undefined} */
  draft;
  place = lone("", undefined, () => {});
  /** What each branch's row is known by, which outlasts its name. @type {Map<string, number>} */
  #keys = new Map();
  #lastKey = 0;
  #isAdding = false;

  /** @override */
  render() {
    const { place } = this;
    const names = Object.keys(mappingOf(place.value));
    this.#keys = new Map(names.map((name) => [name, this.#keys.get(name) ?? ++this.#lastKey]));
    const add = () => {
      this.#isAdding = !this.#edit(addBranch);
    };
    return [
      h(
        "small",
        null,
        "The first that is true wins. ",
        h("code", null, "else"),
        " is always true.",
      ),
      problemsShown(place.problems.filter(({ path }) => !names.includes(`${path[0]}`))),
      names.map((_, nth) => this.#branch(names, nth)),
      h("div.adders", null, adder("Add a branch", "Add a branch", add)),
    ];
  }

  /** @override */
  drawn() {
    if (this.#isAdding) focusIn(this.querySelector(`[data-key="${this.#lastKey}"]`));
    this.#isAdding = false;
  }

  /** @param {string[]} names @param {number} nth */
  #branch(names, nth) {
    const [{ place }, name] = [this, names[nth]];
    const key = this.#keys.get(name) ?? 0;
    // Without its key, a branch would lose its wires.
    const own = lasting(inside(place, name), "");
    const rename = (/** @type {string} */ to) => {
      const refusal = this.#edit((value, route) => renameBranch(value, route, name, to));
      if (!refusal) this.#keys.set(to, key);
      return refusal;
    };
    const remove = () => {
      const message = this.#edit((value, route) => removeBranch(value, route, name));
      if (message) toastError({ message });
    };
    const move = (/** @type {number} */ to) =>
      place.set(Object.fromEntries(moved(Object.entries(place.value), nth, to)));
    return fieldOf(
      { ...own, name: `Condition of ${name}` },
      {
        key,
        title: naming(`Name of branch ${nth + 1}`, name, rename),
        tools: [movers(name, nth, names.length, move), tool("✕", `Remove ${name}`, remove)],
      },
    );
  }

  /** @param {(value: unknown, route: string) => Record<string, any>} command @returns why it was refused */
  #edit(command) {
    try {
      this.draft?.edit((value) => command(value, `${this.place.path.at(-2)}`));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return error.message;
    }
  }
}

customElements.define("pipo-branches", Branches);
