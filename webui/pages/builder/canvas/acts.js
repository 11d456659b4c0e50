// Edits to a draft, with what is selected afterwards. Each may throw a `Refusal`.

import { addStep } from "../edits/adding.js";
import { removeStep } from "../edits/removing.js";
import { unwire, verdictsOn, wire } from "../edits/wiring.js";

/** @import { Source } from "../../../graph/model.js" */
/** @import { Selection } from "../../../graph/stage.js" */
/** @import { Draft } from "../draft.js" */
/** @import { Offer } from "../edits/offers.js" */

/** @param {Draft} draft @param {Offer} offer @param {Selection} at @returns {string} its id */
export function addBlock(draft, offer, at) {
  const { value, id } = addStep(draft.value, offer, at);
  if (value !== draft.value) draft.edit(() => value);
  draft.select({ step: id });
  return id;
}

/** A loop needs its condition, so its block is selected.
 * @param {Draft} draft @param {Source} source @param {string} to */
export function layWire(draft, source, to) {
  const value = wire(draft.value, source, to);
  const { isLoop } = verdictsOn(draft.value, source).get(to) ?? {};
  draft.edit(() => value);
  if (isLoop) draft.select({ step: source.node });
}

/** @param {Draft} draft @param {Selection} [part] */
export function removeSelected(draft, part = draft.selection) {
  const { step, edge } = part ?? {};
  if (step) draft.edit((value) => removeStep(value, step));
  else if (edge) draft.edit((value) => unwire(value, edge));
  draft.select(null);
}
