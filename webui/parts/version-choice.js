// Asks whether packets go on with their own version of a pipeline, or with the current one.

import { h } from "../core/dom.js";

/**
 * Its form's `version` is "current" or "own".
 * @param {number} current
 * @param {string} own the label of the other choice
 * @param {(isCurrent: boolean) => void} [chosen]
 */
export function versionChoice(current, own, chosen) {
  /** @param {string} value @param {string} label */
  const option = (value, label) => {
    const checked = value === "current";
    const radio = { type: "radio", name: "version", value, checked };
    const onchange = () => chosen?.(checked);
    return h("label.choice", null, h("input", { ...radio, onchange }), label);
  };
  return h(
    "fieldset.stack.tight",
    null,
    h("legend", null, "The pipeline has changed since. Run on"),
    option("current", `v${current}, the current version`),
    option("own", own),
  );
}
