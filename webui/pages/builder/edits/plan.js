// A pipeline's value as a stage draws it.

import { modelOf } from "../../../graph/model.js";
import { mappingOf } from "./mappings.js";
import { stepsOf } from "./steps.js";

/** @import { Marks, Plan } from "../../../graph/stage.js" */
/** @import { Step } from "./steps.js" */
/** @typedef {readonly (string | number)[]} Path */

const LONGEST_GIST = 120;

/** @param {unknown} value @returns {Plan} */
export function planOf(value) {
  const steps = stepsOf(value);
  const { nodes, edges } = modelOf(steps);
  const filled = steps.map((step, nth) => ({
    ...nodes[nth],
    branches: step.branches,
    gists: gistsOf(step).map((gist) => gist.slice(0, LONGEST_GIST)),
  }));
  return { nodes: filled, edges };
}

/** The step that a place in the document belongs to. @param {unknown} value
 * @param {Path | null} [path] @returns {string | null} */
export function stepAt(value, path) {
  return ownerOf(stepsOf(value), path);
}

/**
 * @param {unknown} value
 * @param {{ path?: Path | null, severity: string, message: string }[]} diagnostics
 * @param {Record<string, Marks["outcome"]>} [outcomes]
 * @returns {Map<string, Marks>}
 */
export function marksOf(value, diagnostics, outcomes = {}) {
  const steps = stepsOf(value);
  const found = Map.groupBy(diagnostics, ({ path }) => ownerOf(steps, path));
  const ended = new Map(Object.entries(outcomes));
  return new Map(
    steps.map(({ id }) => {
      const own = found.get(id);
      /** @type {Marks["problems"]} */
      const problems = own && {
        tone: own.some(({ severity }) => severity === "error") ? "bad" : "warn",
        messages: own.map(({ message }) => message),
      };
      return [id, { problems, outcome: ended.get(id) }];
    }),
  );
}

/** The delivery check is drawn as part of the output. @param {Step[]} steps @param {Path | null} [path] */
function ownerOf(steps, path) {
  const within = path?.[0] === "delivered" ? ["output"] : (path ?? []);
  return steps.find((step) => step.path.every((key, nth) => key === within[nth]))?.id ?? null;
}

/** A route's conditions, a filter's, or else the settings. @param {Step} step */
function gistsOf({ kind, body, branches }) {
  if (kind === "route") return branches.map((branch) => plain(body.route[branch]));
  if (kind === "filter") return [plain(body.filter)];
  const settings = Object.entries(mappingOf(body.with));
  return [settings.map(([key, each]) => `${key}: ${plain(each)}`).join(" · ") || "no settings"];
}

/** @param {unknown} value */
function plain(value) {
  if (Array.isArray(value)) return `[${value.filter((it) => typeof it !== "object").join(", ")}]`;
  return value && typeof value === "object" ? `{${Object.keys(value).join(", ")}}` : String(value);
}
