// <pipo-rows .place>: a list's items, or a map's names and values. A row is written once it is whole.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { Mistake } from "../parts/actions.js";
import { entry } from "./entry.js";
import { adder, fieldOf, focusIn, moved, movers, problemsShown, tool } from "./pieces.js";
import { lone, problemsIn, same, schemaOf } from "./place.js";

/** @import { Place } from "./place.js" */
/** @typedef {{ id: number, name?: string, value?: unknown }} Row */

class Rows extends Component {
  place = lone("", undefined, () => {});
  /** @type {Row[] | undefined} */
  #rows;
  /** The value that the rows stand for. @type {unknown} */
  #meant;
  /** @type {number | undefined} */
  #added;

  get #isList() {
    return this.place.schema.type === "array";
  }

  /** @override */
  render() {
    const { place } = this;
    if (!this.#rows || !same(place.value, this.#meant)) {
      const entries = Object.entries(place.value ?? {});
      const rows = entries.map(([name, value], id) => ({ id, name, value }));
      this.#rows = place.value === undefined ? [{ id: 0 }] : rows;
      this.#meant = place.value;
    }
    const rows = this.#rows;
    const keys = this.#whole(rows).map(({ name }, nth) => (this.#isList ? nth : name));
    const add = () => {
      this.#added = Math.max(-1, ...rows.map(({ id }) => id)) + 1;
      this.#rows = [...rows, { id: this.#added }];
      this.update();
    };
    return [
      problemsShown(place.problems.filter(({ path }) => !keys.includes(path[0]))),
      rows.map((row, nth) => this.#row(rows, nth, keys[this.#whole(rows).indexOf(row)])),
      h("div.adders", null, adder("Add", `Add to ${place.name}`, add)),
    ];
  }

  /** @override */
  drawn() {
    if (this.#added !== undefined)
      focusIn(this.querySelector(`:scope > [data-key="${this.#added}"]`));
    this.#added = undefined;
  }

  /** @param {Row[]} rows @param {number} nth @param {string | number | undefined} key if it is written */
  #row(rows, nth, key) {
    const [{ place }, row] = [this, rows[nth]];
    const name = `${place.name} ${nth + 1}`;
    /** @type {Place} */
    const own = {
      ...place,
      schema: schemaOf(this.#isList ? place.schema.items : place.schema.additionalProperties),
      value: row.value,
      path: [...place.path, row.id],
      name: this.#isList ? name : `${name} value`,
      problems: problemsIn(place, key),
      set: (value, typedAt) => this.#keep(rows.with(nth, { ...row, value }), typedAt),
    };
    const tools = [
      this.#isList && movers(name, nth, rows.length, (to) => this.#keep(moved(rows, nth, to))),
      tool("✕", `Remove ${name}`, () => this.#keep(rows.toSpliced(nth, 1))),
    ];
    const isCard = this.#isList && own.schema.properties;
    const title = this.#isList ? isCard && `${nth + 1}` : this.#name(rows, nth, `${name} name`);
    return fieldOf(isCard ? { ...own, schema: { ...own.schema, description: "" } } : own, {
      key: row.id,
      title,
      tools,
    });
  }

  /** @param {Row[]} rows @param {number} nth @param {string} label */
  #name(rows, nth, label) {
    const row = rows[nth];
    const typedAt = [...this.place.path, row.id, "(name)"];
    const place = lone(label, row.name, (name) =>
      this.#keep(rows.with(nth, { ...row, name }), typedAt),
    );
    const read = (/** @type {string} */ text) => {
      if (!rows.some(({ id, name }) => id !== row.id && name === text)) return text;
      throw new Mistake("Another row has this name.");
    };
    return entry(place, { kind: "text", label, schema: {}, fits: () => true, read }, "name");
  }

  /** @param {Row[]} rows */
  #whole(rows) {
    return rows.filter(
      ({ name, value }) => value !== undefined && (this.#isList || name !== undefined),
    );
  }

  /** @param {Row[]} rows @param {Place["path"]} [typedAt] */
  #keep(rows, typedAt) {
    const [before, whole] = [this.#whole(this.#rows ?? []), this.#whole(rows)];
    this.#rows = rows;
    this.update();
    if (same(before, whole)) return;
    const filled = this.#isList
      ? whole.map(({ value }) => value)
      : Object.fromEntries(whole.map(({ name, value }) => [name, value]));
    const { place } = this;
    this.#meant = whole.length ? filled : undefined;
    this.place = { ...place, value: this.#meant };
    place.set(this.#meant, typedAt);
  }
}

customElements.define("pipo-rows", Rows);
