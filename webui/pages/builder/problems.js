// `<pipo-problems .draft>`: what `pipo check` says of the draft, and the fixes that it offers.

import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { useStyles } from "../../core/styles.js";
import { count } from "../../core/wording.js";
import { badge, emoji, prose } from "../../parts/text.js";
import { fixButtons } from "./fixes.js";

/** @import { Diagnostic, Draft } from "./draft.js" */

useStyles(import.meta.url);

const MOST_LISTED = 100;

class Problems extends Component {
  /** @type {Draft} */
  draft = /** @type {any} */ (undefined);

  /** @override @param {AbortSignal} signal */
  start(signal) {
    // It takes the focus from a fix that has done its work and gone.
    this.tabIndex = -1;
    this.draft.addEventListener("change", () => this.update(), { signal });
  }

  /** @override */
  render() {
    const all = this.draft.diagnostics.toSorted((a, b) => a.severity.localeCompare(b.severity));
    if (!all.length) return h("p.none.soft", null, emoji("🌿"), "No problems");
    const more = all.length - MOST_LISTED;
    const items = all.slice(0, MOST_LISTED).map((each) => this.#item(each));
    return [h("ul", null, items), more > 0 && h("p.soft", null, `And ${count(more)} more.`)];
  }

  /** @param {Diagnostic} diagnostic */
  #item(diagnostic) {
    const { severity, code, message, hint, line, step } = diagnostic;
    const place = step ? `${step} · line ${line}` : `line ${line}`;
    const offers = fixButtons(this.draft, diagnostic, () => {
      if (document.activeElement === document.body) this.focus({ preventScroll: true });
    });
    return h("li", { class: { chosen: !!step && step === this.draft.selection?.step } }, [
      h("button.quiet.finding", { type: "button", onclick: () => this.draft.reveal(diagnostic) }, [
        badge(severity === "error" ? "bad" : "warn", code),
        h("span.for-screen-readers", null, severity),
        h("span.grow", null, prose(message), hint && h("small.block", null, prose(hint))),
        h("small.clipped", null, place),
      ]),
      offers.length > 0 && h("div.row", null, offers),
    ]);
  }
}

customElements.define("pipo-problems", Problems);
