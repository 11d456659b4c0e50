// Changes to what `from` names. An entry that is not concerned stays as it is written.

import { changedAt, mappingOf, withKey, without } from "./mappings.js";
import { entriesOf, stepsOf } from "./steps.js";

/** @import { Source } from "../../../graph/model.js" */
/** @import { Mapping } from "./mappings.js" */

/** As a `from` names it. @param {Source} source */
export function written({ node, branch }) {
  return branch ? `${node}.${branch}` : node;
}

/** A lone source is written bare, unless it was alone in a list before.
 * @param {Mapping} body @param {unknown[]} entries @returns {Mapping} */
export function fedBy(body, entries) {
  const from = [...new Set(entries)];
  if (!from.length) return without(body, "from");
  const wasListOfOne = Array.isArray(body.from) && body.from.length === 1;
  const later = Object.keys(without(body, "label"));
  return withKey(body, "from", from.length > 1 || wasListOfOne ? from : from[0], later);
}

/**
 * Put other entries in the place of some, in every step.
 * @param {unknown} value
 * @param {(entry: string, reader: string) => string[] | false} replace false leaves it
 * @returns {Mapping}
 */
export function refed(value, replace) {
  let changed = mappingOf(value);
  for (const { id, kind, path, body } of stepsOf(value)) {
    const was = kind === "input" ? [] : entriesOf(body);
    const others = was.map((entry) => typeof entry === "string" && replace(entry, id));
    if (!others.some(Boolean)) continue;
    const entries = was.flatMap((entry, nth) => others[nth] || [entry]);
    changed = changedAt(changed, path, () => fedBy(body, entries));
  }
  return changed;
}
