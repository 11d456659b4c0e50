// <pipo-field .place>: one value, in whichever of its schema's shapes can show it.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";
import { prose } from "../parts/text.js";
import { glimpse } from "../values/glimpse.js";
import { entry } from "./entry.js";
import "./fields.js";
import { focusIn, problemsShown } from "./pieces.js";
import { lone, same } from "./place.js";
import "./rows.js";
import { reshaped, shapesOf, textOf } from "./shapes.js";

useStyles(import.meta.url);

/** @import { Content } from "../core/dom.js" */
/** @import { Place } from "./place.js" */
/** @import { Shape } from "./shapes.js" */

const NESTS = ["fields", "map", "list"];

class Field extends Component {
  place = lone("", undefined, () => {});
  /** @type {Content} */
  heading;
  /** @type {Content} */
  tools;
  /** Which shape is in use, or -1. It stays for as long as it can. */
  #nth = -1;
  /** The value when a shape was picked. Picking alone writes nothing. @type {unknown} */
  #pickedOver;

  /** @override */
  render() {
    const { place, heading } = this;
    const shapes = this.#shapes();
    const shape = shapes[this.#nth];
    const value = reshaped(place.value, shape);
    const isNest = NESTS.includes(shape.kind);
    const shown = { ...place, value, schema: { ...shape.schema, ...place.schema } };
    const help = heading && place.schema.description;
    const about = help && h("small.help", null, prose(help.split("\n\n")[0]));
    const toControl = () => focusIn(this.querySelector(".control"));
    this.classList.toggle("nest", isNest);
    return [
      heading && h("div.title", { onclick: typeof heading === "string" && toControl }, heading),
      h("div.tools", null, shapes.length > 1 && this.#picker(shapes), this.tools),
      isNest && about,
      h("div.control", null, controlOf(isNest ? { ...shown, schema: shape.schema } : shown, shape)),
      value === undefined &&
        place.value !== undefined &&
        h("small", null, "Until you fill this in, it stays ", glimpse(place.value, 40)),
      !isNest && [about, problemsShown(place.problems)],
      place.extras.below?.(place),
    ];
  }

  #shapes() {
    const { schema, value, path } = this.place;
    const all = shapesOf(schema, path.length);
    if (!same(value, this.#pickedOver)) this.#pickedOver = undefined;
    const isKept = value === undefined || this.#pickedOver !== undefined;
    if (!all[this.#nth] || !(isKept || all[this.#nth].fits(value))) {
      this.#nth = value === undefined ? 0 : all.findIndex(({ fits }) => fits(value));
    }
    return all[this.#nth].isSpare ? all : all.filter(({ isSpare }) => !isSpare);
  }

  /** @param {Shape[]} shapes */
  #picker(shapes) {
    const onchange = (/** @type {any} */ { target }) => {
      const { place } = this;
      this.#nth = target.selectedIndex;
      this.#pickedOver = place.value;
      this.update();
      // Between `42` and "42" there is nothing left to type.
      const { kind, read } = shapes[this.#nth];
      if (kind === "json" || !read || ["object", "undefined"].includes(typeof place.value)) return;
      const text = textOf({ kind }, place.value);
      const value = shapes[this.#nth].schema.type === "string" ? read(text) : place.value;
      if (value !== place.value) place.set(value);
    };
    return h(
      "select.shapes",
      {
        "aria-label": `Kind of ${this.place.name || "settings"}`,
        ".selectedIndex": this.#nth,
        onchange,
      },
      shapes.map(({ label }) => h("option", null, label)),
    );
  }
}

customElements.define("pipo-field", Field);

/** @param {Place} place @param {Shape} shape */
function controlOf(place, shape) {
  if (shape.kind === "fields") return h("pipo-fields", { ".place": place });
  if (shape.kind === "choice") return choice(place, shape);
  if (shape.kind === "flag") return flag(place);
  if (shape.read) return entry(place, shape);
  return h("pipo-rows", { key: shape.kind, ".place": place });
}

/** A value that is none of the choices is offered too. @param {Place} place @param {Shape} shape */
function choice({ name, value, schema, problems, set }, shape) {
  const choices = [...new Set([undefined, ...shape.schema.enum, value])];
  const unset = "default" in schema ? `${textOf(shape, schema.default)} (default)` : "Not set";
  return h(
    "select",
    {
      class: { unset: value === undefined },
      "aria-label": name,
      "aria-description": schema.description,
      "aria-invalid": problems.some(({ isError }) => isError),
      ".selectedIndex": choices.indexOf(value),
      onchange: (/** @type {any} */ { target }) => set(choices[target.selectedIndex]),
    },
    choices.map((each) => h("option", null, each === undefined ? unset : textOf(shape, each))),
  );
}

/** @param {Place} place */
function flag({ name, value, schema, set }) {
  const isOn = value ?? schema.default === true;
  const box = h("input", {
    type: "checkbox",
    "aria-label": name,
    "aria-description": schema.description,
    ".checked": isOn,
    onchange: (/** @type {any} */ { target }) => set(target.checked),
  });
  const state =
    value === undefined ? ("default" in schema ? `${isOn} (default)` : "Not set") : `${value}`;
  return h("label.choice", null, box, h("span", { class: { soft: value === undefined } }, state));
}
