// Whether an agent block's provider can run on the engine's machine.

import { h } from "../../../core/dom.js";
import { acting } from "../../../parts/actions.js";
import { badge, emoji, prose } from "../../../parts/text.js";

/** @param {import("../draft.js").Draft} draft @param {string | null} provider */
export function readiness(draft, provider) {
  const found = draft.agents?.agents[provider ?? ""];
  if (!found) return null;
  const { ready, label, version, reason, hint } = found;
  const onclick = acting(() => draft.checkAgents({ refresh: true }));
  return h(
    ready ? "div.row.between" : "div.form-problem.warn",
    { role: "status" },
    ready
      ? badge("good", h("i.dot"), version ? `Ready · ${version}` : "Ready")
      : [
          h("strong", null, `${label} cannot run here`),
          [reason, hint].map((it) => it && h("span", null, prose(it))),
        ],
    h(
      "button.small",
      { type: "button", class: { quiet: ready }, onclick },
      emoji("🔄"),
      "Check again",
    ),
  );
}
