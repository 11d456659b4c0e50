// Names beside their values.

import { h } from "../core/dom.js";

/** One that has no value is left out.
 * @param {Record<string, import("../core/dom.js").Content>} byName */
export function facts(byName) {
  const rows = Object.entries(byName).map(
    ([name, value]) => (value || value === 0) && [h("dt", null, name), h("dd", null, value)],
  );
  return h("dl.facts", null, rows);
}
