// <pipo-value .value>: a JSON value as a tree that folds. It draws only what is in view.
//
// `.marked` takes paths to highlight, such as `data.lines[0]`, and `.label` names the value for
// screen readers. What is open outlasts a change of `.value`.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { writeJson } from "../core/json.js";
import { useStyles } from "../core/styles.js";
import { count, plural } from "../core/wording.js";
import { copyButton } from "../parts/actions.js";
import { coloured, glimpse } from "./glimpse.js";
import { Outline } from "./outline.js";
import { isNest } from "./paths.js";

useStyles(import.meta.url);

/** @import { Line } from "./outline.js" */

const FIRST_CHARACTERS = 300;
const LONGEST_KEY = 120;
const DEEPEST_INDENT = 10;

class Value extends Component {
  /** @type {unknown} */
  value;
  /** @type {string[]} */
  marked = [];
  label = "data";
  #outline = new Outline();
  /** How much of each long text is shown. @type {Map<string, number>} */
  #lengths = new Map();

  /** @override */
  render() {
    if (this.value === undefined) return null;
    const { lines, isCut } = this.#outline.of(this.value, this.marked ?? []);
    return [
      h(
        "div.lines",
        { tabindex: 0, role: "group", "aria-label": this.label },
        lines.map((line) => this.#line(line)),
        isCut && h("p.soft", null, "Fold something above to see the rest."),
      ),
      copyButton(`Copy ${this.label}`, () => writeJson(this.value, 2)),
    ];
  }

  /** @param {Line} line */
  #line(line) {
    const { id, depth, gap, mark, isOpen, size } = line;
    const isMarked = mark === "here" || (mark === "within" && !isOpen);
    return h(
      "div.line",
      {
        key: `${gap?.side ?? ""}${id}`,
        class: { marked: isMarked },
        style: { "--depth": Math.min(depth, DEEPEST_INDENT) },
      },
      depth > DEEPEST_INDENT && h("small.level", { title: "Levels deep" }, depth),
      gap ? this.#gap(line, gap) : size ? this.#nest(line) : this.#leaf(line),
      isMarked && h("span.for-screen-readers", null, " (changed)"),
    );
  }

  /** @param {Line} line */
  #nest(line) {
    const { value, size, isOpen } = line;
    const amount = Array.isArray(value) ? `[${plural(size, "item")}]` : `{${plural(size, "key")}}`;
    const onclick = () => this.update(void this.#outline.toggle(line));
    return [
      h(
        "button.fold",
        { type: "button", "aria-expanded": isOpen, onclick },
        keyOf(line),
        h("span.soft", null, amount),
      ),
      !isOpen && h("span.clipped", null, glimpse(value)),
    ];
  }

  /** @param {Line} line */
  #leaf(line) {
    const { id, value } = line;
    if (typeof value !== "string") {
      const text = isNest(value) ? writeJson(value) : String(value);
      return h("span.leaf", null, keyOf(line), coloured(value, text));
    }
    const length = this.#lengths.get(id) ?? FIRST_CHARACTERS;
    const left = value.length - length;
    const text = left > 0 ? `"${value.slice(0, length).toWellFormed()}…` : `"${value}"`;
    const resize = () => this.#lengths.set(id, left > 0 ? length * 8 : FIRST_CHARACTERS);
    return h(
      "span.leaf",
      null,
      keyOf(line),
      coloured(value, text),
      value.length > FIRST_CHARACTERS && [
        this.#button(left > 0 ? `Show more (${count(left)} characters left)` : "Show less", resize),
        copyButton("Copy this text", () => value),
      ],
    );
  }

  /** @param {Line} line @param {NonNullable<Line["gap"]>} gap */
  #gap(line, { side, amount }) {
    const turn = (/** @type {typeof side | "last"} */ way) => () => this.#outline.turn(line, way);
    return h(
      "span.leaf",
      null,
      this.#button(`Show ${side} (${count(amount)} left)`, turn(side)),
      side === "more" && amount > 100 && this.#button("Go to the end", turn("last")),
    );
  }

  /** @param {string} label @param {() => unknown} change */
  #button(label, change) {
    const onclick = (/** @type {Event} */ { target }) => {
      this.update(void change());
      // The last page takes its button away, and the focus must not fall out of the tree.
      queueMicrotask(() => {
        if (/** @type {Element} */ (target).isConnected) return;
        /** @type {HTMLElement} */ (this.firstElementChild).focus({ preventScroll: true });
      });
    };
    return h("button.quiet.small", { type: "button", onclick }, label);
  }
}

customElements.define("pipo-value", Value);

/** @param {Line} line */
function keyOf({ key }) {
  if (key === undefined) return null;
  if (typeof key === "number") return h("span.soft", null, `${key}: `);
  const name = key.length > LONGEST_KEY ? `${key.slice(0, LONGEST_KEY)}…` : key;
  return [h("bdi", null, /^\S(.*\S)?$/.test(name) ? name : JSON.stringify(name)), ": "];
}
