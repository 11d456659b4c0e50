// How many agents' pipelines and logins wait for a person, as a badge.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { badge } from "../parts/text.js";

const PACE = { every: 10_000 };

class Waiting extends Component {
  written = this.read("/approvals", () => ({ brief: true }), PACE);
  logins = this.read("/oauth/requests", () => ({}), PACE);

  /** @override @param {AbortSignal} signal */
  start(signal) {
    const refresh = () => {
      this.written.refresh();
      this.logins.refresh();
    };
    addEventListener("decided", refresh, { signal });
  }

  /** @override */
  render() {
    const pending = this.written.value?.approvals.filter((each) => each.effective === "pending");
    const total = (pending?.length ?? 0) + (this.logins.value?.requests.length ?? 0);
    return total > 0 && badge("warn", total, h("span.for-screen-readers", null, " waiting"));
  }
}

customElements.define("pipo-waiting", Waiting);
