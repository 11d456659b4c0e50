// Who made a change, and whether that was an agent.

import { h } from "../core/dom.js";
import { badge } from "../parts/text.js";
import { quoted } from "../source/unseen.js";

/** @param {string} name @param {string | null} [kind] */
export function author(name, kind) {
  return h("span", null, quoted(name), kind === "agent" && [" ", badge("accent", "agent")]);
}
