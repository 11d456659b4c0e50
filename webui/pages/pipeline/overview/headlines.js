// The figures that sum a pipeline up, each a link to the packets that it counts.

import { h } from "../../../core/dom.js";
import { link } from "../../../core/router.js";
import { count, duration } from "../../../core/wording.js";
import { figures } from "../../../parts/figures.js";
import { when } from "../../../parts/time.js";

/** @import { Content } from "../../../core/dom.js" */

const DOLLARS = new Intl.NumberFormat("en", {
  style: "currency",
  currency: "USD",
  maximumFractionDigits: 4,
});

/** @param {string} name @param {import("../../../core/api.js").Shapes["Stats"]} stats
 * @param {boolean} hasAgents */
export function headlines(name, stats, hasAgents) {
  const { oldest_pending_age_ms: age, last_delivery_at: last, dead_lettered: dead } = stats;
  const packets = (state = "") => link(["p", name, "packets"], { state });
  const spent = stats.agent_spend_today ?? 0;
  return figures({
    Throughput: figure(packets(), stats.in_per_min, "in the last minute"),
    Pending: figure(
      packets("pending"),
      stats.pending,
      age === null ? "nothing waits" : `oldest ${duration(age)}`,
    ),
    Delivered: figure(
      packets("delivered"),
      stats.delivered,
      last ? ["the latest ", when(last)] : "none yet",
    ),
    "Dead letters": figure(link(["p", name, "dlq"]), dead, dead ? "see why" : "none", dead > 0),
    ...((hasAgents || spent > 0) && {
      "Agent spend": [DOLLARS.format(spent), h("small.block", null, "today")],
    }),
  });
}

/** @param {string} href @param {number} amount @param {Content} remark */
function figure(href, amount, remark, isBad = false) {
  const props = { href, class: { bad: isBad } };
  return h("a.headline", props, count(amount), " ", h("small.block", null, remark));
}
