// Between a lone `input` and `inputs`, where it is still called `input`. So every `from` and
// `meta.input` keeps its meaning, and only the paths in `agent.edit` have to follow.

import { changedAt, mappingOf, renamedKey, withKey } from "./mappings.js";

/** @import { Mapping } from "./mappings.js" */

const LONE = /^input(?=\.|$)/;
const NAMED = /^inputs\.input(?=\.|$)/;
const OF_ANY_INPUT = /^(inputs?|\*)(\.|$)/;

/** @param {Mapping} pipeline */
export function withNamedInputs(pipeline) {
  if ("inputs" in pipeline) return pipeline;
  const named = withKey(renamedKey(pipeline, "input", "inputs"), "inputs", {
    input: pipeline.input,
  });
  return withPathsMoved(named, LONE, "inputs.input");
}

/** It stays as it is if a path in `agent.edit` would come to cover more, or less.
 * @param {Mapping} pipeline */
export function withLoneInput(pipeline) {
  const isLone = Object.keys(mappingOf(pipeline.inputs)).join() === "input";
  const isBound = editableIn(pipeline).some((path) => OF_ANY_INPUT.test(path) && !NAMED.test(path));
  if (!isLone || isBound || "input" in pipeline) return pipeline;
  const lone = withKey(renamedKey(pipeline, "inputs", "input"), "input", pipeline.inputs.input);
  return withPathsMoved(lone, NAMED, "input");
}

/** @param {Mapping} pipeline @param {RegExp} from @param {string} to */
function withPathsMoved(pipeline, from, to) {
  const paths = editableIn(pipeline);
  if (!paths.some((path) => from.test(path))) return pipeline;
  const moved = paths.map((path) => (typeof path === "string" ? path.replace(from, to) : path));
  return changedAt(pipeline, ["agent"], (agent) => withKey(agent, "edit", moved));
}

/** @param {Mapping} pipeline @returns {any[]} */
function editableIn({ agent }) {
  const { edit } = mappingOf(agent);
  return Array.isArray(edit) ? edit : [];
}
