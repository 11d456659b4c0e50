// Links to the pipelines that one feeds, or is fed by.

import { h } from "../core/dom.js";
import { link } from "../core/router.js";

const MOST_CHAINED = 3;

/** @param {string} relation @param {string[]} names */
export function chained(relation, names) {
  const links = names
    .slice(0, MOST_CHAINED)
    .map((name, nth) => [nth > 0 && ", ", h("a", { href: link(["p", name]) }, name)]);
  const more = names.length > MOST_CHAINED && ` and ${names.length - MOST_CHAINED} more`;
  return names.length > 0 && h("span", null, `${relation} `, links, more);
}
