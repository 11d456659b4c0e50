// How many of the agents' pipelines, proposals and logins wait for a person, as a badge.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { badge } from "../parts/text.js";

const PACE = { every: 15_000 };

class Waiting extends Component {
  written = this.read("/approvals", () => ({ brief: true }), PACE);
  held = this.read("/proposals", () => ({}), PACE);
  logins = this.read("/oauth/requests", () => ({}), PACE);

  /** @override @param {AbortSignal} signal */
  start(signal) {
    const refresh = () => {
      for (const reading of [this.written, this.held, this.logins]) reading.refresh();
    };
    // A page fires this once the person has decided something.
    addEventListener("changed", refresh, { signal });
  }

  /** @override */
  render() {
    const total = [
      this.written.value?.approvals.filter(({ effective }) => effective === "pending"),
      this.held.value?.proposals,
      this.logins.value?.requests,
    ].reduce((sum, list) => sum + (list?.length ?? 0), 0);
    return total > 0 && badge("warn", total, h("span.for-screen-readers", null, " waiting"));
  }
}

customElements.define("pipo-waiting", Waiting);
