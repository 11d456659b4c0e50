// The beginning of a JSON value on one line, at a cost that does not grow with the value.

import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";
import { isNest } from "./paths.js";

useStyles(import.meta.url);

/** @param {unknown} value @param {number} [most] characters */
export function glimpse(value, most = 80) {
  let text = "";
  for (const piece of pieces(value, most)) {
    text += piece;
    if (text.length > most) return coloured(value, `${text.slice(0, most).toWellFormed()}…`);
  }
  return coloured(value, text);
}

/** Text in the colour of a value's type. @param {unknown} value @param {string} text */
export function coloured(value, text) {
  return h(`span.json.json-${value === null ? "null" : typeof value}`, null, text);
}

/** @param {unknown} value @param {number} most @returns {Generator<string>} */
function* pieces(value, most) {
  if (typeof value === "string") return yield JSON.stringify(value.slice(0, most));
  if (!isNest(value)) return yield String(value);
  const isList = Array.isArray(value);
  yield isList ? "[" : "{";
  let comma = "";
  for (const key of isList ? value.keys() : Object.keys(value)) {
    yield isList ? comma : `${comma}${String(key).slice(0, most)}: `;
    yield* pieces(value[key], most);
    comma = ", ";
  }
  yield isList ? "]" : "}";
}
