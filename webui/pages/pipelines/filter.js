// The field that narrows a list of pipelines by name. The address holds its text.

import { h } from "../../core/dom.js";
import { go, linkWith } from "../../core/router.js";
import { empty } from "../../parts/states.js";

/** Rows beyond these would only make a page slow. */
export const MOST_ROWS = 200;

/** @template {{ name: string }} Item @param {Item[]} items */
export function named(items, text = "") {
  return items.filter(({ name }) => name.toLowerCase().includes(text.trim().toLowerCase()));
}

export function nameFilter(text = "") {
  const oninput = (/** @type {{ target: HTMLInputElement }} */ { target }) =>
    go(linkWith({ name: target.value }), { replace: true });
  return h("input", {
    type: "search",
    placeholder: "Filter by name",
    "aria-label": "Filter by name",
    ".value": text,
    oninput,
  });
}

export function noMatch() {
  const all = h("a", { href: linkWith({ name: null, show: null }) }, "Show them all");
  return h("div.card", null, empty("🔍", "No pipeline matches", all));
}

/** @param {number} matches */
export function andMore(matches) {
  const hidden = matches - MOST_ROWS;
  return hidden > 0 && h("p.soft", null, `And ${hidden} more. Filter by name to find them.`);
}
