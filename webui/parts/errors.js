// An error in words: what happened, the mistakes in a file if it names any, and what to do.

import { h } from "../core/dom.js";
import { count } from "../core/wording.js";
import { prose } from "./text.js";

/** @typedef {{ message: string, hint?: string | null, body?: Record<string, any> }} Failure */

const MOST_LISTED = 8;

/** @param {Failure} error */
export function explained({ message, hint, body }) {
  /** @type {Record<string, any>[]} */
  const diagnostics = body?.diagnostics ?? [];
  const mistakes = diagnostics.filter(({ severity }) => severity === "error");
  const more = mistakes.length - MOST_LISTED;
  return [
    h("strong", null, prose(message)),
    mistakes.length > 0 && h("ul", null, mistakes.slice(0, MOST_LISTED).map(mistake)),
    more > 0 && h("p", null, `And ${count(more)} more.`),
    hint && h("p", null, prose(hint)),
  ];
}

/** @param {Record<string, any>} diagnostic */
function mistake({ line, code, message, hint }) {
  const place = h("code", null, line ? `${code}, line ${line}` : code);
  return h("li", null, place, " ", prose(message), hint && h("small.block", null, prose(hint)));
}
