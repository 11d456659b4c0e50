// One version: who made it and why, and its text or how it differs from another.

import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import { go, link, linkWith } from "../../../core/router.js";
import { moment } from "../../../core/wording.js";
import "../../../diffs/diff.js";
import { acting } from "../../../parts/actions.js";
import { shown } from "../../../parts/states.js";
import { badge } from "../../../parts/text.js";
import { author } from "../../../proposals/author.js";
import "../../../source/source.js";
import { quoted } from "../../../source/unseen.js";
import { rollBack } from "./rollback.js";

/** @import { Shapes } from "../../../core/api.js" */

class Version extends Component {
  name = "";
  number = 1;
  latest = 1;
  isRunning = false;
  /** @type {import("../../../core/router.js").Fields} */
  query = {};
  version = this.read("/pipelines/{name}/versions/{version}", () => ({
    name: this.name,
    version: this.number,
  }));
  diff = this.read("/pipelines/{name}/diff", () =>
    this.#showsText ? null : { name: this.name, from: this.#from, to: this.number },
  );

  get #from() {
    return Number(this.query.from) || Math.max(this.number - 1, 1);
  }

  get #showsText() {
    return this.query.view ? this.query.view === "text" : this.number === 1 && !this.query.from;
  }

  /** @override */
  render() {
    return shown(this.version, (version) =>
      h("div.card.stack", null, this.#heading(version), this.#views(), this.#body(version)),
    );
  }

  /** @param {Shapes["VersionInFull"]} version */
  #heading({ author: by, author_kind, created_at, reason, proposal }) {
    const { name, number, latest, isRunning } = this;
    const onclick = acting(async () => {
      await rollBack(name, latest, number);
      this.fire("changed");
    });
    const action = h(
      "div.row",
      null,
      !isRunning && h("small", null, "Start the pipeline to roll back."),
      h("button", { type: "button", disabled: !isRunning, onclick }, `Roll back to v${number}`),
    );
    const origin =
      proposal && h("a", { href: link(["p", name, "feed", proposal]) }, "its proposal");
    return h(
      "div.stack.tight",
      null,
      h(
        "div.row.between",
        null,
        h("h2", null, `Version ${number}`),
        number >= latest ? badge("good", isRunning ? "in force" : "latest") : action,
      ),
      reason && h("p", null, quoted(reason)),
      h(
        "small",
        null,
        author(by, author_kind),
        ` · ${moment(created_at)}`,
        origin && [" · ", origin],
      ),
    );
  }

  #views() {
    const view = (/** @type {string} */ id, /** @type {string} */ label) => {
      const isChosen = this.#showsText === (id === "text");
      return h("a", { href: linkWith({ view: id }), "aria-current": isChosen || null }, label);
    };
    const onchange = (/** @type {{ target: HTMLInputElement }} */ { target }) =>
      target.reportValidity() && go(linkWith({ from: target.value }), { replace: true });
    const limits = { type: "number", min: 1, max: this.latest, required: true };
    const from = h("input", { ...limits, ".value": String(this.#from), onchange });
    return h(
      "div.row.between",
      null,
      h("nav.segments", { "aria-label": "View" }, view("changes", "Changes"), view("text", "Text")),
      !this.#showsText && h("label.choice.soft", null, "Compared with version", from),
    );
  }

  /** @param {Shapes["VersionInFull"]} version */
  #body({ definition, files, withheld }) {
    if (!this.#showsText) return shown(this.diff, (diff) => h("pipo-diff", { ".diff": diff }));
    const names = Object.keys(files).join(", ");
    return [
      withheld && h("p.notice.warn", null, withheld),
      h("pipo-source.block", { ".path": `${this.name}.pipo`, ".text": String(definition ?? "") }),
      names && h("small", null, "Modules and schemas: ", quoted(names)),
    ];
  }
}

customElements.define("pipo-version", Version);
