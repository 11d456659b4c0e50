// <pipo-fields .place>: an object's required and present keys, and a button for each of the rest.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { adder, fieldOf, focusIn, problemsShown, tool } from "./pieces.js";
import { inside, isMapping, lone } from "./place.js";

class Fields extends Component {
  place = lone("", undefined, () => {});
  /** Keys that are shown elsewhere, with their problems. @type {string[]} */
  except = [];
  /** A field that is cleared stays where it is. @type {Set<string>} */
  #shown = new Set();
  /** The schema's keys. Under another schema, the cleared fields go. */
  #known = "";
  /** Keys as the document had them, so that one that comes back has its old place. @type {string[]} */
  #written = [];
  /** @type {string | undefined} */
  #opened;
  /** Its field goes once its value has. @type {string | undefined} */
  #removed;

  /** @override */
  render() {
    const { place, except } = this;
    const { properties = {}, required = [], "x-shown": usual = [] } = place.schema;
    const known = Object.keys(properties);
    if (known.join() !== this.#known) [this.#known, this.#shown] = [known.join(), new Set()];
    const present = Object.keys(isMapping(place.value) ? place.value : {});
    if (present.some((key) => !this.#written.includes(key))) this.#written = present;
    if (this.#removed !== undefined && !present.includes(this.#removed)) {
      this.#shown.delete(this.#removed);
      this.#removed = undefined;
    }
    for (const key of [...required, ...usual, ...present]) this.#shown.add(key);
    const isHere = (/** @type {string} */ key) => !except.includes(key);
    const shown = [...this.#shown].filter(isHere);
    const more = known.filter((key) => isHere(key) && !this.#shown.has(key));
    const general = place.problems.filter(
      ({ path: [key] }) => key === undefined || (isHere(`${key}`) && !this.#shown.has(`${key}`)),
    );
    return [
      problemsShown(general),
      shown.map((key) => this.#field(key, required.includes(key), usual.includes(key))),
      more.length > 0 &&
        h(
          "div.adders",
          null,
          more.map((key) => {
            const { name, schema } = inside(place, key);
            return adder(key, `Add ${name}`, () => this.#open(key), schema.description);
          }),
        ),
    ];
  }

  /** @override */
  drawn() {
    if (this.#opened === undefined) return;
    focusIn(this.querySelector(`:scope > [data-key="${CSS.escape(this.#opened)}"] > .control`));
    this.#opened = undefined;
  }

  /** @param {string} key @param {boolean} isRequired @param {boolean} isUsual */
  #field(key, isRequired, isUsual) {
    const place = inside(this.place, key, this.#written.includes(key) ? this.#written : undefined);
    const remove = () => {
      this.#removed = key;
      place.set(undefined);
      this.update();
    };
    const isRemovable = !isRequired && !(isUsual && place.value === undefined);
    const tools = isRequired
      ? place.value === undefined && h("small", null, "required")
      : isRemovable && tool("✕", `Remove ${place.name}`, remove);
    return fieldOf(place, { key, title: key, tools });
  }

  /** @param {string} key */
  #open(key) {
    this.#shown.add(key);
    this.#opened = key;
    this.update();
  }
}

customElements.define("pipo-fields", Fields);
