// The buttons that apply a problem's fixes.

import { h } from "../../core/dom.js";
import { acting } from "../../parts/actions.js";
import { emoji, prose } from "../../parts/text.js";
import { toast } from "../../parts/toasts.js";

/** @import { Diagnostic, Draft } from "./draft.js" */

/** @param {Draft} draft @param {Diagnostic} diagnostic @param {() => void} [fixed] */
export function fixButtons(draft, diagnostic, fixed) {
  return diagnostic.fixes.map(({ title }, nth) => {
    const onclick = acting(async () => {
      const created = await draft.fix(diagnostic, nth);
      if (created.length) toast(`Created ${created.join(", ")}`);
      fixed?.();
    });
    const label = h("span", null, prose(title));
    return h("button.small", { type: "button", onclick }, emoji("🔧"), label);
  });
}
