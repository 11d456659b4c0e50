// <pipo-schema-members .schema .change>: the fields of an object's schema, a row each.

import { Component } from "../../../../core/component.js";
import { h } from "../../../../core/dom.js";
import { naming } from "../../../../forms/naming.js";
import { adder, focusIn, tool } from "../../../../forms/pieces.js";
import { lone } from "../../../../forms/place.js";
import { glimpse } from "../../../../values/glimpse.js";
import { freshName } from "../../edits/mappings.js";
import { fieldsOf } from "../sections.js";
import {
  requiring,
  TYPES,
  typeOf,
  withField,
  withFieldRenamed,
  withoutField,
  withType,
} from "./keywords.js";

/** @import { Content } from "../../../../core/dom.js" */
/** @import { Schema } from "../../../../forms/place.js" */
/** @typedef {(schema: Schema) => void} Change */

const MOST_FIELDS = 100;
const DEEPEST = 6;
const WITH_CHOICES = ["string", "number", "integer"];

/** What there is to say of a schema besides its type.
 * @param {any} schema @param {string[]} names of the fields that lead to it @param {Change} change
 * @returns {Content} */
export function detailsOf(schema, names, change) {
  const type = typeOf(schema);
  if (
    !type ||
    names.length > DEEPEST ||
    Object.keys(schema.properties ?? {}).length > MOST_FIELDS
  ) {
    return h("small.clipped", null, "Edit this as JSON: ", glimpse(schema, 40));
  }
  if (type === "object") {
    return h("pipo-schema-members", { ".schema": schema, ".names": names, ".change": change });
  }
  if (type === "array") {
    const [items, within] = [schema.items ?? {}, [...names, "items"]];
    const changeItems = (/** @type {Schema} */ items) => change({ ...schema, items });
    return [
      h("div.row", null, h("small", null, "of"), typePicker(items, within, changeItems)),
      detailsOf(items, within, changeItems),
    ];
  }
  const choices = WITH_CHOICES.includes(type) && { choices: { type: "array", items: { type } } };
  const form = { properties: { ...choices, description: { type: "string" } } };
  const shown = { choices: schema.enum, description: schema.description };
  const value = Object.fromEntries(Object.entries(shown).filter(([, it]) => it !== undefined));
  const set = (/** @type {Schema} */ { choices, description } = {}) => {
    const entries = Object.entries({ ...schema, enum: choices, description });
    change(Object.fromEntries(entries.filter(([, it]) => it !== undefined)));
  };
  return h("div", { key: type }, fieldsOf(lone(names.join(" "), value, set, form), []));
}

/** @param {any} schema @param {string[]} names @param {Change} change */
export function typePicker(schema, names, change) {
  const type = typeOf(schema);
  const onchange = (/** @type {any} */ { target }) => change(withType(schema, target.value));
  return h(
    "select",
    {
      "aria-label": `Type of ${names.join(" ") || "the whole"}`,
      ".value": type ?? "",
      disabled: !type,
      onchange,
    },
    Object.entries(type ? TYPES : { "": "Other" }).map(([value, label]) =>
      h("option", { value }, label),
    ),
  );
}

class Members extends Component {
  /** @type {Schema} */
  schema = {};
  /** @type {string[]} */
  names = [];
  /** @type {Change} */
  change = () => {};
  #isAdding = false;

  /** @override */
  render() {
    const { schema } = this;
    const taken = Object.keys(schema.properties ?? {});
    const add = () => {
      const name = freshName("field", taken);
      this.#isAdding = true;
      this.change(requiring(withField(schema, name, { type: "string" }), name, true));
    };
    const label = this.names.length ? `Add a field to ${this.names.join(" ")}` : "Add a field";
    return [
      taken.map((name) => this.#member(name, taken)),
      h("div.adders", null, adder("Add a field", label, add)),
    ];
  }

  /** @override */
  drawn() {
    if (this.#isAdding) focusIn(this.lastElementChild?.previousElementSibling);
    this.#isAdding = false;
  }

  /** @param {string} name @param {string[]} taken */
  #member(name, taken) {
    const { schema, change } = this;
    const [own, names] = [schema.properties[name], [...this.names, name]];
    const label = names.join(" ");
    const changeOwn = (/** @type {Schema} */ field) => change(withField(schema, name, field));
    const rename = (/** @type {string} */ to) =>
      taken.includes(to)
        ? "another field has this name"
        : change(withFieldRenamed(schema, name, to));
    const required = h("input", {
      type: "checkbox",
      "aria-label": `${label} is required`,
      ".checked": schema.required?.includes(name) ?? false,
      onchange: (/** @type {any} */ { target }) => change(requiring(schema, name, target.checked)),
    });
    return h(
      "div.member",
      { "data-key": name },
      naming(`Name of ${label}`, name, rename),
      typePicker(own, names, changeOwn),
      tool("✕", `Remove ${label}`, () => change(withoutField(schema, name))),
      h("label.choice", null, required, h("small", null, "required")),
      h("div.details", null, detailsOf(own, names, changeOwn)),
    );
  }
}

customElements.define("pipo-schema-members", Members);
