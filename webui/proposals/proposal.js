// `<pipo-proposal .name .proposalId>`: all of a proposal, and the decision on a held one.

import { post } from "../core/api.js";
import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { link } from "../core/router.js";
import { capitalized } from "../core/wording.js";
import "../diffs/diff.js";
import { acting, field, Mistake } from "../parts/actions.js";
import { ask } from "../parts/dialogs.js";
import { shown } from "../parts/states.js";
import { when } from "../parts/time.js";
import { toast } from "../parts/toasts.js";
import { quoted } from "../source/unseen.js";
import { dryRun } from "./dry-run.js";

/** @import { Shapes } from "../core/api.js" */

const MOST_LISTED = 50;

class Proposal extends Component {
  name = "";
  proposalId = "";
  proposal = this.read("/pipelines/{name}/proposals/{id}", () => this.#which);
  pipeline = this.read(
    "/pipelines/{name}",
    () => (this.proposal.value && isUndecided(this.proposal.value) ? { name: this.name } : null),
    { every: 3000 },
  );

  get #which() {
    return { name: this.name, id: this.proposalId };
  }

  /** @override */
  render() {
    return shown(this.proposal, (proposal) => {
      const { diff, held_because, held_for_approval: isHeld, problems, decision } = proposal;
      const faults = [
        ...problems.map(({ message, hint }) => `${message} (${hint})`),
        ...proposal.diagnostics.map(
          ({ line, code, message }) => `line ${line}, ${code}: ${message}`,
        ),
      ];
      return [
        reasons("warn", isHeld ? "Why it waits for you" : "Why it was held", held_because),
        reasons("bad", "Problems", faults),
        reasons("bad", "Why it was rejected", decision && !faults.length ? [decision] : []),
        diff && h("pipo-diff.in-stored-order", { ".diff": diff }),
        dryRun(proposal),
        isUndecided(proposal) ? this.#choices(proposal) : outcome(proposal),
      ];
    });
  }

  /** @param {Shapes["Proposal"]} proposal */
  #choices({ base_version, held_for_approval }) {
    const { state = "running" } = this.pipeline.value ?? {};
    const isStopped = state !== "running";
    const isStale = !held_for_approval;
    const note = isStopped
      ? ["To decide, first ", h("a", { href: link(["p", this.name]) }, "start the pipeline"), "."]
      : isStale &&
        `It is based on v${base_version}, which is no longer in force, so it can only be rejected.`;
    const reject = { type: "button", disabled: isStopped, onclick: acting(() => this.#reject()) };
    const apply = {
      type: "button",
      disabled: isStopped || isStale,
      onclick: acting(() => this.#apply()),
    };
    return h(
      "div.row.end",
      null,
      h("small", null, note || "Once it is applied, new packets use it."),
      h("div.row", null, h("button.danger", reject, "Reject"), h("button.primary", apply, "Apply")),
    );
  }

  async #apply() {
    try {
      const done = await post("/pipelines/{name}/proposals/{id}/apply", this.#which);
      if (done.state === "rejected") throw new Mistake("it was rejected instead", done.decision);
      toast(`${this.name} is now v${done.version}`);
    } finally {
      await this.#readAgain();
    }
  }

  async #reject() {
    const reason = h("textarea", { name: "reason", required: true, maxlength: 2000 });
    const isDone = await ask({
      title: "Reject this proposal?",
      body: field("Reason", reason, "Its author will see this."),
      agree: "Reject",
      isDangerous: true,
      act: ({ reason }) =>
        post("/pipelines/{name}/proposals/{id}/reject", { ...this.#which, reason }),
    });
    if (!isDone) return;
    toast("Rejected the proposal");
    await this.#readAgain();
  }

  #readAgain() {
    this.fire("changed");
    return this.proposal.refresh();
  }
}

customElements.define("pipo-proposal", Proposal);

/** Held, or overtaken by a later version. @param {{ state: string }} proposal */
export function isUndecided({ state }) {
  return state === "validated" || state === "verified";
}

/** @param {string} tone @param {string} title @param {string[]} texts */
function reasons(tone, title, texts) {
  const items = texts.slice(0, MOST_LISTED).map((text) => h("li", null, quoted(capitalized(text))));
  const rest =
    texts.length > MOST_LISTED && h("li", null, quoted(texts.slice(MOST_LISTED).join("\n")));
  const list = h("ul", null, items, rest);
  return texts.length > 0 && h(`div.notice.${tone}`, null, h("strong", null, title), list);
}

/** @param {Shapes["Proposal"]} proposal */
function outcome({ pipeline, state, applied_version, decided_by, decided_at }) {
  const href = link(["p", pipeline, "versions", applied_version ?? ""]);
  return h(
    "small",
    null,
    capitalized(state),
    applied_version && [" as ", h("a", { href }, `v${applied_version}`)],
    decided_by && [" by ", quoted(decided_by)],
    decided_at && [", ", when(decided_at)],
  );
}
