// An example of the data at a block, as paths to click.

import { h } from "../../../core/dom.js";
import { emoji, prose } from "../../../parts/text.js";
import { glimpse } from "../../../values/glimpse.js";
import { isNest } from "../../../values/paths.js";

/** @import { Entry } from "../../../forms/entry.js" */
/** @import { Step } from "../edits/steps.js" */
/** @import { Bench } from "../trial/bench.js" */
/** @typedef {{ path: string, value: unknown }} Found */

const MOST_PATHS = 150;

/** @param {Bench} bench @param {Step} step @param {Entry | undefined} target the field last used */
export function dataView({ samples, samplesError }, { id, kind }, target) {
  const sample = samples?.get(id)?.reaches;
  const paths = sample?.known ? pathsIn(sample.data) : [];
  const row = (/** @type {Found} */ { path, value }) =>
    h(
      "button.quiet",
      {
        key: path,
        type: "button",
        "aria-disabled": !target,
        // The caret stays in view.
        onmousedown: (/** @type {Event} */ event) => event.preventDefault(),
        onclick: () => target?.insert(path),
      },
      h("span.mono.clipped", null, h("span.for-screen-readers", null, "Insert "), path),
      h("span.clipped", null, glimpse(value, 60)),
    );
  const why = sample?.reason ?? samplesError?.message;
  const advice = target
    ? ["Click a path to put it in ", h("strong", null, target.place.name)]
    : "Click in a template or an expression, then on a path";
  return h(
    "details.data",
    { open: true },
    h(
      "summary",
      null,
      emoji("📦"),
      " ",
      h("strong", null, "data"),
      h("small", null, kind === "input" ? " as it leaves this block" : " as it reaches this block"),
    ),
    sample?.known
      ? [
          h(
            "div.paths",
            null,
            paths.slice(0, MOST_PATHS).map(row),
            paths.length > MOST_PATHS && h("small", null, "The rest is left out."),
          ),
          h("small", null, advice),
        ]
      : h(
          "small",
          null,
          why ? [prose(why), ". Give a sample or a stub under Dry run."] : "Working it out…",
        ),
  );
}

/** Parents first, and the shallow ones if there are too many. A list is shown by its first item.
 * @param {unknown} data @returns {Found[]} */
function pathsIn(data) {
  const found = [{ path: "data", value: data, order: "" }];
  for (const { path, value, order } of found) {
    if (!isNest(value)) continue;
    const keys = Array.isArray(value) ? [...value.slice(0, 1).keys()] : Object.keys(value);
    for (const [nth, key] of keys.slice(0, MOST_PATHS + 1 - found.length).entries()) {
      const step = /^[A-Za-z_]\w*$/.test(`${key}`) ? `.${key}` : `[${JSON.stringify(key)}]`;
      const rank = found.length === MOST_PATHS ? "z" : order + `${nth}`.padStart(3, "0");
      found.push({ path: path + step, value: value[key], order: rank });
    }
  }
  return found.sort((one, other) => (one.order < other.order ? -1 : 1));
}
