// Take a block out, and close the gap that it leaves.

import { refed, written } from "./feeding.js";
import { withLoneInput } from "./inputs.js";
import { changedAt, withKey, without } from "./mappings.js";
import { changeStep, isNode, stepNamed, stepsOf, upstreamOf } from "./steps.js";

/** @import { Mapping } from "./mappings.js" */
/** @import { Step } from "./steps.js" */

/** Its parents are wired to what it fed. @param {unknown} value @param {string} id */
export function removeStep(value, id) {
  const gone = stepNamed(value, id);
  const bridged = refed(withLoopsMoved(value, gone), (entry, reader) => {
    if (entry.split(".")[0] !== id) return false;
    return gone.from.filter(({ node }) => node !== id && node !== reader).map(written);
  });
  return withoutStep(bridged, gone);
}

/** A loop that loses one of its ends shrinks to the steps that are left of it.
 * @param {unknown} value @param {Step} gone */
function withLoopsMoved(value, gone) {
  const steps = stepsOf(value);
  const nodes = steps.filter((step) => isNode(step) && step.id !== gone.id);
  let changed = value;
  for (const { id, path } of nodes.filter(({ loop }) => loop?.back_to === gone.id)) {
    const upstream = upstreamOf(steps, id);
    const next = nodes.find((step) => upstream.has(step.id) && feeds(gone, step));
    changed = next
      ? changedAt(changed, [...path, "loop"], (loop) => withKey(loop, "back_to", next.id))
      : changeStep(changed, id, (body) => without(body, "loop"));
  }
  const start = gone.loop?.back_to;
  if (!start || start === gone.id) return changed;
  const heir = nodes.find(
    (step) =>
      feeds(step, gone) &&
      !step.loop &&
      step.kind !== "route" &&
      upstreamOf(steps, step.id).has(start),
  );
  return heir ? changeStep(changed, heir.id, (it) => withKey(it, "loop", gone.body.loop)) : changed;
}

/** @param {Step} parent @param {Step} child */
function feeds(parent, child) {
  return child.from.some(({ node }) => node === parent.id);
}

/** This undoes what adding did to the sections, too. @param {Mapping} value @param {Step} step */
function withoutStep(value, { path: [section, id] }) {
  const rest = id === undefined ? {} : without(value[section], id);
  if (!Object.keys(rest).length) return without(value, section);
  const fewer = withKey(value, section, rest);
  return section === "inputs" ? withLoneInput(fewer) : fewer;
}
