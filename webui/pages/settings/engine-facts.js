// Facts about the engine, and the way to stop it.

import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { facts } from "../../parts/facts.js";
import { shown } from "../../parts/states.js";
import { prose } from "../../parts/text.js";
import { when } from "../../parts/time.js";
import "../../shell/stop-engine.js";
import { watch } from "../../shell/watch.js";

const DOLLARS = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });

class EngineFacts extends Component {
  budget = this.read("/agent-budget", () => ({}), { every: 15_000 });

  /** @override @param {AbortSignal} signal */
  start(signal) {
    watch.addEventListener("news", () => this.update(), { signal });
  }

  /** @override */
  render() {
    if (!watch.about) return null;
    const { version, home, started_at, pid, idle, ttl_expires_at } = watch.about;
    const about = {
      Version: version ?? "unknown",
      Home: h("span.mono", null, home),
      Started: [when(started_at), h("span.soft", null, ` · process ${pid}`)],
      Sleeps: idle === "never" ? "Never" : `After ${idle} with no pipeline running and no visitor`,
      Ends: ttl_expires_at && when(ttl_expires_at),
      "Agent budget": shown(this.budget, spending),
    };
    const effect = "Stopping it drains its pipelines. Detached ones keep running.";
    return [
      facts(about),
      h("hr"),
      h("div.row.explained", null, h("p.soft", null, effect), h("pipo-stop-engine")),
    ];
  }
}

customElements.define("pipo-engine-facts", EngineFacts);

/** @param {import("../../core/api.js").Got<"/agent-budget">} budget */
function spending({ per_day, spent_usd, resets_at }) {
  const spent = DOLLARS.format(spent_usd);
  if (per_day === null) {
    const hint = prose("Set `engine.agent_budget.per_day` to cap it.");
    return [h("p", null, `${spent} today, with no cap`), h("small", null, hint)];
  }
  return [
    h(
      "span.toned",
      { class: { bad: spent_usd >= per_day } },
      `${spent} of ${DOLLARS.format(per_day)} today`,
    ),
    h("span.soft", null, " · resets ", when(resets_at)),
  ];
}
