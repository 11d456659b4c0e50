// All that waits for the owner's decision, and who has been let in.

import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { linkWith } from "../../core/router.js";
import { count } from "../../core/wording.js";
import { empty, loading, problem, shown } from "../../parts/states.js";
import { emoji } from "../../parts/text.js";
import { proposalCard } from "../../proposals/card.js";
import { autoApprove } from "./auto-approve.js";
import { connected, howToConnect, waitingClients } from "./clients.js";
import { written } from "./written.js";

/** @import { Shapes } from "../../core/api.js" */

const EVERY = { every: 3000 };
const MOST_PROPOSALS = 100;

class AgentsOverview extends Component {
  /** @type {import("../../core/router.js").Fields} */
  query = {};
  approvals = this.read("/approvals", () => ({ brief: true }), EVERY);
  held = this.read("/proposals", () => ({}), EVERY);
  requests = this.read("/oauth/requests", () => ({}), EVERY);
  access = this.read("/mcp/grants", () => ({}), EVERY);

  /** @override */
  render() {
    const decided = this.approvals.value?.approvals.filter((each) => !isPending(each)) ?? [];
    const isAutomatic = this.approvals.value?.auto_approve;
    return [
      h(
        "div",
        null,
        h("h1", null, "Agents"),
        h("p.soft", null, "What they ask of you, and what they may do."),
      ),
      section("Waiting for you", this.#waiting()),
      section(
        "Connected",
        shown(this.access, (access) => this.#connected(access)),
      ),
      decided.length > 0 && section("Written by agents", written(decided)),
      isAutomatic !== undefined &&
        section(
          "Trust",
          autoApprove(isAutomatic, () => this.approvals.refresh()),
        ),
    ];
  }

  #waiting() {
    const readings = [this.requests, this.approvals, this.held];
    const error = readings.find((each) => each.error)?.error;
    if (!error && readings.some((each) => !each.value)) return loading();
    const requests = this.requests.value?.requests ?? [];
    const pending = this.approvals.value?.approvals.filter(isPending) ?? [];
    const { proposals = [], unread = [] } = this.held.value ?? {};
    const isClear = !(error || requests.length + pending.length + proposals.length);
    const more = proposals.length - MOST_PROPOSALS;
    const cards = proposals.slice(0, MOST_PROPOSALS).map((each) => {
      const isOpen = each.id === this.query.proposal;
      const toggle = linkWith({ proposal: isOpen ? null : each.id });
      return proposalCard(each, { isOpen, toggle, namesPipeline: true });
    });
    return [
      error && problem(error),
      isClear && h("p.card.soft", null, emoji("☕"), " Nothing waits for your decision."),
      waitingClients(requests),
      written(pending),
      cards.length > 0 && h("div.stack.tight", { onchanged: () => this.held.refresh() }, cards),
      more > 0 && h("small", null, `And ${count(more)} newer proposals.`),
      unread.length > 0 &&
        h("small", null, `The proposals of ${unread.join(", ")} could not be read.`),
    ];
  }

  /** @param {Shapes["GrantList"]} access */
  #connected(access) {
    if (!access.grants.length && !access.tokens.length) {
      return h("div.card", null, empty("🔌", "No agent is connected yet", howToConnect()));
    }
    const another = h("details", null, h("summary.soft", null, "Connect another"), howToConnect());
    return [connected(access, () => this.access.refresh()), another];
  }
}

customElements.define("pipo-agents-overview", AgentsOverview);

/** @param {Shapes["Approval"]} approval */
const isPending = ({ effective }) => effective === "pending";

/** @param {string} title @param {import("../../core/dom.js").Content} content */
function section(title, content) {
  return h("section.stack.tight", { "aria-label": title }, h("h2", null, title), content);
}
