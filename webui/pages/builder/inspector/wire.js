// The inspector's view of a wire.

import { h } from "../../../core/dom.js";
import { facts } from "../../../parts/facts.js";
import { removeSelected } from "../canvas/acts.js";
import { heading } from "./sections.js";

/** @param {import("../draft.js").Draft} draft @param {import("../../../graph/model.js").Edge} edge */
export function wireView(draft, { from, to, branch, isLoop, label }) {
  const end = (/** @type {string} */ step) =>
    h("button.small.mono", { type: "button", onclick: () => draft.select({ step }) }, step);
  const title = h("h2", null, isLoop ? "Loop" : "Wire");
  const caption = isLoop ? `Sends packets back ${label}` : "Carries packets";
  return [
    heading({ emoji: isLoop ? "🔁" : "➰" }, title, caption, () => removeSelected(draft)),
    h(
      "section",
      null,
      facts({ From: end(from), Branch: branch && h("code", null, branch), To: end(to) }),
    ),
  ];
}
