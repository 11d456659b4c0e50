// A row of large numbers that sum a page up.

import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";

useStyles(import.meta.url);

/** @param {Record<string, import("../core/dom.js").Content>} byLabel */
export function figures(byLabel) {
  const entries = Object.entries(byLabel).map(([label, value]) =>
    h("div", null, h("dt", null, label), h("dd", null, value)),
  );
  return h("dl.card.summing-up", null, entries);
}
