// What became of one packet in a dry run: each unit's steps, its error, and what would be written.

import { h } from "../../../core/dom.js";
import { plural } from "../../../core/wording.js";
import { emoji, prose, stateBadge } from "../../../parts/text.js";
import { glimpse } from "../../../values/glimpse.js";
import "./fold.js";

/** @import { Shapes } from "../../../core/api.js" */
/** @import { Content } from "../../../core/dom.js" */

const [MOST_UNITS, MOST_STEPS] = [20, 60];
const SIGNS = { ok: "✅", failed: "💥", filtered: "🫥" };

/** @param {Shapes["TriedFixture"]} fixture */
export function reportOf({ units, error, taps, calls, reply, causes = [] }) {
  const isTold = (/** @type {string} */ cause) =>
    units.some((unit) =>
      [unit.error, ...(unit.warnings ?? [])].some(
        (it) => it && cause === `${it.step}: ${it.message}`,
      ),
    );
  return [
    error && !units.some((unit) => unit.error?.code === error.code) && failure(error, "bad"),
    units.slice(0, MOST_UNITS).map((unit) => unitOf(unit, units.length > 1)),
    units.length > MOST_UNITS &&
      h("small", null, `And ${plural(units.length - MOST_UNITS, "more copy", "more copies")}.`),
    causes
      .filter((cause) => !isTold(cause))
      .slice(0, MOST_UNITS)
      .map((cause) => h("small", null, cause)),
    reply && folded("The sender would get", reply, "reply"),
    taps.length > 0 && folded(`${plural(taps.length, "tap")} would run`, taps, "taps"),
    calls.length > 0 && folded(`${plural(calls.length, "call")} would be made`, calls, "calls"),
  ];
}

/** @param {Shapes["TriedUnit"]} unit @param {boolean} isOneOfMany */
function unitOf(
  { branch, outcome, steps, error, warnings = [], write, dead_letter, data },
  isOneOfMany,
) {
  const name = branch ? `Copy ${branch}` : "The packet";
  const left = steps.length - MOST_STEPS;
  return h(
    "div.unit",
    { role: "group", "aria-label": name },
    isOneOfMany && h("div.row", null, h("strong", null, name), stateBadge(outcome)),
    h("ol", null, steps.slice(0, MOST_STEPS).map(stepOf)),
    left > 0 && h("small", null, `And ${plural(left, "more step")}.`),
    warnings.slice(0, MOST_UNITS).map((warning) => failure(warning, "warn")),
    error && failure(error, "bad"),
    write &&
      folded(`Would be written to ${write.to}`, { data, ...write }, "what would be written", true),
    dead_letter && folded("Its dead letter", dead_letter, "dead letter"),
  );
}

/** @param {Shapes["TriedStep"]} tried */
function stepOf({ step, outcome, branch, data }) {
  const title = [
    emoji(SIGNS[outcome]),
    h("strong.clipped", null, step),
    h("span.for-screen-readers", null, outcome),
    branch && h("span.badge.accent", null, `→ ${branch}`),
    h("span.clipped.glimpse", null, glimpse(data)),
  ];
  return h("li", null, folded(title, data, `data leaving ${step}`));
}

/** @param {Shapes["TriedError"]} error @param {"bad" | "warn"} tone */
function failure({ step, code, message, hint, attempts, then }, tone) {
  const facts = [code, attempts && plural(attempts, "attempt"), then && `then ${then}`];
  return h(
    `div.form-problem.${tone}`,
    null,
    h("strong", null, h("code", null, step), " ", prose(message)),
    hint && h("span", null, prose(hint)),
    h("small", null, facts.filter(Boolean).join(" · ")),
  );
}

/**
 * @param {Content} title @param {unknown} value @param {string} label @param {boolean} [open] */
function folded(title, value, label, open = false) {
  return h("pipo-trial-fold", {
    ".heading": title,
    ".value": value,
    ".label": label,
    ".isOpen": open,
  });
}
