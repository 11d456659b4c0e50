// The line at the foot of the canvas: what the gesture under way would do, or how to begin.

import { written } from "../edits/feeding.js";

/** @import { Aim, Plan } from "../../../graph/stage.js" */
/** @import { Verdict } from "../edits/wiring.js" */
/** @typedef {{ tone: string, text: string, isSpokenOnly?: boolean }} Note */

/** @type {Note} */
export const FIRST_USE = {
  tone: "accent",
  text: "Click or drag a block from the palette. Drag from a ● to lay a wire.",
};

/** @param {Aim} aim @param {Map<string, Verdict>} verdicts @param {Plan} plan @returns {Note} */
export function noteOn({ from, over, point }, verdicts, plan) {
  const say = (/** @type {string} */ text) => ({ tone: "accent", text });
  if (!from) {
    const edge = plan.edges.find(({ id }) => id === over?.edge);
    if (edge && !edge.isLoop) return say(`Put it between \`${edge.from}\` and \`${edge.to}\``);
    const after = edge?.from ?? over?.step;
    return say(after ? `Put it after \`${after}\`` : "Let go to add it");
  }
  const source = `\`${written(from)}\``;
  if (!over?.step) {
    const keys = point ? "" : " Arrow keys move, Enter wires.";
    return say(`Choose the block that ${source} feeds.${keys} Esc cancels.`);
  }
  const { refusal, isLoop } = verdicts.get(over.step) ?? {};
  if (refusal) return { tone: "bad", text: refusal };
  return say(`${isLoop ? "Loop back from" : "Wire"} ${source} to \`${over.step}\``);
}
