// The choice between the Graph and the City, which this browser remembers for each place.

import { h } from "../core/dom.js";
import { recall, remember } from "../core/remembered.js";
import { emoji } from "../parts/text.js";

/** @typedef {"builder" | "overview"} Where */

const STAGES = [
  ["graph", "🔀", "Graph"],
  ["city", "🏙️", "City"],
];

/** @param {Where} where */
export function chosenStage(where) {
  return recall(`stage:${where}`) === "city" ? "city" : "graph";
}

/** @param {Where} where @param {() => void} onChange must draw again */
export function stageSwitch(where, onChange) {
  const buttons = STAGES.map(([name, picture, text]) => {
    const onclick = () => {
      remember(`stage:${where}`, name);
      onChange();
    };
    const props = { type: "button", "aria-pressed": name === chosenStage(where), onclick };
    return h("button", props, emoji(picture), text);
  });
  return h("div.segments", { role: "group", "aria-label": "View" }, buttons);
}
