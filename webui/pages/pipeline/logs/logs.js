// The Logs tab: a live tail, which stands still while the reader is scrolled up.

import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import { Reading } from "../../../core/reading.js";
import { go, linkWith } from "../../../core/router.js";
import { useStyles } from "../../../core/styles.js";
import { count, plural } from "../../../core/wording.js";
import { empty, shown } from "../../../parts/states.js";
import { badge } from "../../../parts/text.js";
import { logLine } from "./line.js";
import { Tail } from "./tail.js";

/** @import { Sketch } from "../../../core/dom.js" */
/** @import { Entry } from "./tail.js" */

useStyles(import.meta.url);

const MOST_SHOWN = 1000;
const NEAR_THE_END_PX = 24;
// The engine's lines tell of crashes, so no level hides them.
const LEVELS = ["debug", "info", "warn", "error", "engine"];
const FLOORS = { "": "All", info: "Info", warn: "Warnings", error: "Errors" };

class Logs extends Component {
  name = "";
  /** @type {import("../../../core/router.js").Fields} */
  query = {};
  /** What was at hand when the reader scrolled up. @type {Entry[] | undefined} */
  frozen;
  #tail = new Tail();
  #scrolledTo = 0;
  /** @type {Entry[] | undefined} */
  #drawnEntries;
  /** The same sketch is not drawn again. @type {WeakMap<Entry, Sketch>} */
  #sketches = new WeakMap();
  #log = new Reading({
    args: () => this.name,
    ask: (name, signal) => this.#tail.advance(name, signal),
    changed: () => this.update(),
    every: 1000,
  });

  /** @override @param {AbortSignal} signal */
  start(signal) {
    this.#log.follow();
    signal.addEventListener("abort", () => this.#log.stop());
  }

  /** @override */
  render() {
    // The event for a scroll comes only with the next frame.
    if (this.#hasScrolledUp) this.frozen ??= this.#drawnEntries;
    const lines = shown(this.#log, (entries) => this.#lines(entries));
    return h("div.stack", null, this.#filters(), lines);
  }

  /** @override */
  drawn() {
    const pane = this.querySelector(".pane");
    if (!pane || this.frozen) return;
    pane.scrollTop = pane.scrollHeight;
    this.#scrolledTo = pane.scrollTop;
  }

  get #hasScrolledUp() {
    const pane = this.querySelector(".pane");
    if (!pane || pane.scrollTop >= this.#scrolledTo) return false;
    return pane.scrollHeight - pane.scrollTop - pane.clientHeight > NEAR_THE_END_PX;
  }

  #follow() {
    this.#scrolledTo = 0;
    this.update({ frozen: undefined });
  }

  #filters() {
    const { search = "", level = "" } = this.query;
    const oninput = (/** @type {{ target: HTMLInputElement }} */ { target }) =>
      go(linkWith({ search: target.value }), { replace: true });
    const floors = Object.entries(FLOORS).map(([floor, label]) =>
      h("a", { href: linkWith({ level: floor }), "aria-current": floor === level || null }, label),
    );
    const toggle = () => (this.frozen ? this.#follow() : this.update({ frozen: this.#log.value }));
    const label = "Filter the lines";
    return h(
      "div.row",
      null,
      h("input", {
        type: "search",
        "aria-label": label,
        placeholder: label,
        ".value": search,
        oninput,
      }),
      h("nav.segments", { "aria-label": "Lowest level" }, floors),
      h("span.grow"),
      h(
        "span.wide-only",
        null,
        this.frozen ? badge("plain", "standing still") : badge("good", h("i.dot"), "live"),
      ),
      h("button", { type: "button", onclick: toggle }, this.frozen ? "Follow" : "Freeze"),
    );
  }

  /** @param {Entry[]} newest */
  #lines(newest) {
    if (!newest.length) {
      return empty(
        "📜",
        "Nothing has been logged yet",
        "Lines appear here once the pipeline runs.",
      );
    }
    const entries = this.frozen ?? newest;
    this.#drawnEntries = entries;
    const matches = this.#matching(entries);
    const rows = matches.slice(-MOST_SHOWN).map((entry) => this.#sketchOf(entry));
    const none = empty(
      "🔎",
      "No line matches",
      h("a", { href: linkWith({ search: "", level: "" }) }, "Clear the filters"),
    );
    const unread = (newest.at(-1)?.number ?? 0) - (entries.at(-1)?.number ?? 0);
    const pane = { role: "log", "aria-label": "Log", "aria-live": "off", tabindex: 0 };
    const jump = { type: "button", onclick: () => this.#follow() };
    return [
      h(
        "div.card.flush",
        null,
        h("div.pane", { ...pane, onscroll: this.#onscroll }, rows.length ? rows : none),
        unread > 0 && h("button.primary.small.jump", jump, `↓ ${plural(unread, "new line")}`),
      ),
      h(
        "small",
        null,
        `Showing ${count(rows.length)} of the last ${plural(entries.length, "line")}.`,
      ),
    ];
  }

  #onscroll = (/** @type {{ target: Element }} */ { target }) => {
    const isAtEnd = target.scrollHeight - target.scrollTop - target.clientHeight < 2;
    if (!this.frozen && this.#hasScrolledUp) this.update({ frozen: this.#drawnEntries });
    else if (this.frozen && isAtEnd && target.scrollTop > this.#scrolledTo) this.#follow();
    if (this.frozen) this.#scrolledTo = target.scrollTop;
  };

  /** A gap could hide a match, so one stays between any two. @param {Entry[]} entries */
  #matching(entries) {
    const search = (this.query.search ?? "").toLowerCase();
    const floor = LEVELS.indexOf(this.query.level);
    const fits = (/** @type {Entry} */ { level, text }) =>
      level === "gap" || (LEVELS.indexOf(level) >= floor && text.toLowerCase().includes(search));
    return entries
      .filter(fits)
      .filter(({ level }, index, all) => level !== "gap" || all[index + 1]?.level !== "gap");
  }

  /** @param {Entry} entry */
  #sketchOf(entry) {
    const sketch = this.#sketches.get(entry) ?? logLine(entry, this.name);
    this.#sketches.set(entry, sketch);
    return sketch;
  }
}

customElements.define("pipo-logs", Logs);
