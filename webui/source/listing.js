// Numbered lines of code. All of them are shown, and wrap, so nothing lies out of sight.

import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";
import { marked, spelledOut } from "./unseen.js";

useStyles(import.meta.url);

/** @import { Token } from "./yaml.js" */
/**
 * @typedef {object} Line
 * @property {(number | null)[]} numbers
 * @property {string} text
 * @property {"added" | "removed" | "skipped"} [kind]
 */

const MOST_LINES = 1500;
const MOST_CHARACTERS = 50_000;
const SIGNS = { added: "+", removed: "−", skipped: "⋯" };
const TAGS = { added: "ins", removed: "del", skipped: "span" };

/** @param {Line[]} lines @param {(texts: string[]) => Token[][]} [highlight] */
export function listing(lines, highlight) {
  const highest = lines.reduce((most, { numbers }) => Math.max(most, ...numbers.map(Number)), 10);
  const digits = String(highest).length;
  const gutters = lines.map(({ numbers, kind }) => {
    const columns = numbers.map((number) => String(number ?? "").padStart(digits));
    return [...columns, kind ? SIGNS[kind] : " "].join(" ");
  });
  const texts = lines.map(({ text }) => text);
  // A long text goes without colours, in one node, rather than without its end.
  if (lines.length > MOST_LINES || texts.join("").length > MOST_CHARACTERS) {
    const whole = texts.map((text, index) => `${gutters[index]}│ ${text}`).join("\n");
    return h("pre.listing.long", null, spelledOut(whole));
  }
  const tokens = highlight?.(texts);
  const rows = lines.map(({ kind, text }, index) =>
    h(
      "div",
      { class: kind },
      h("span.gutter", { "data-numbers": gutters[index] }),
      h(kind ? TAGS[kind] : "span", null, tokens ? tokens[index].map(coloured) : marked(text)),
    ),
  );
  return h("div.listing.mono", null, rows);
}

/** @param {Token} token */
function coloured({ kind, text }) {
  return kind ? h(`span.yaml-${kind}`, null, marked(text)) : marked(text);
}
