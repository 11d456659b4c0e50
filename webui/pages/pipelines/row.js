// One pipeline in the list: its figures, each a link to what it counts, and what is wrong with it.

import { sparkline } from "../../charts/sparkline.js";
import { h } from "../../core/dom.js";
import { PACKET_ID } from "../../core/ids.js";
import { link } from "../../core/router.js";
import { count, duration, plural } from "../../core/wording.js";
import { chained } from "../../parts/chained.js";
import { badge, prose, stateBadge } from "../../parts/text.js";
import { when } from "../../parts/time.js";
import { isBroken, isUp, stateOf } from "./standing.js";

/** @import { Content } from "../../core/dom.js" */
/** @import { Listed } from "./standing.js" */

const FIGURES = ["Throughput", "Pending", "Delivered", "Dead letters"];
const WORTH_AN_AGE_MS = 1000;

export function headings() {
  return h(
    "tr",
    null,
    h("th", null, "Pipeline"),
    h("th", null, "State"),
    FIGURES.map((label) => h("th.number", null, label)),
  );
}

/** @param {Listed} pipeline @param {Parameters<typeof sparkline>[0]} recent */
export function rowsOf(pipeline, recent) {
  const { name, version, lifetime, stats } = pipeline;
  const values = figuresOf(pipeline, recent);
  return h(
    "tbody",
    { key: name, class: { resting: !isUp(pipeline) } },
    h(
      "tr",
      null,
      h(
        "th",
        { scope: "row" },
        h("a.name", { href: link(["p", name]) }, name),
        h("div.row.about", null, [
          version && h("a", { href: link(["p", name, "versions"]) }, `v${version}`),
          lifetime.ends_at && h("span", null, "ends ", when(lifetime.ends_at)),
          chained("from", pipeline.chain.fed_by),
          chained("feeds", pipeline.chain.feeds),
        ]),
      ),
      h("td.state", null, h("div.row", null, stateBadge(stateOf(pipeline)), held(pipeline))),
      FIGURES.map((label, nth) =>
        h("td.number", { "data-label": label, class: { unknown: !stats } }, values[nth] ?? "–"),
      ),
    ),
    trouble(pipeline),
  );
}

/** @param {Listed} pipeline @param {Parameters<typeof sparkline>[0]} recent @returns {Content[]} */
function figuresOf({ name, stats }, recent) {
  if (!stats) return [];
  const { pending, delivered, dead_lettered: dead, oldest_pending_age_ms: age } = stats;
  const rate = h("span", null, count(stats.throughput_per_min), h("small", null, "/min"));
  const deadLetters = { href: link(["p", name, "dlq"]), "aria-label": plural(dead, "dead letter") };
  return [
    h("div.pace", null, sparkline(recent), rate),
    [
      amount(pending, link(["p", name, "packets"])),
      age !== null && age >= WORTH_AN_AGE_MS && h("small.block", null, `oldest ${duration(age)}`),
    ],
    amount(delivered, link(["p", name, "packets"], { state: "delivered" })),
    dead ? h("a.badge.bad", deadLetters, count(dead)) : amount(0, ""),
  ];
}

/** @param {number} packets @param {string} href */
function amount(packets, href) {
  return packets ? h("a.amount", { href }, count(packets)) : h("span.soft", null, "0");
}

/** What waits for a person. @param {Listed} pipeline */
function held(pipeline) {
  const { name, stats, paused_reason: reason } = pipeline;
  const packets = /** @type {const} */ (["blocked", "escalated"]).map((state) => {
    const href = link(["p", name, "packets"], { state });
    return !!stats?.[state] && h("a.badge.warn", { href }, `${count(stats[state])} ${state}`);
  });
  return [
    reason && !isUp(pipeline) && badge("plain", "starts paused"),
    packets,
    reason && reason !== "manual" && h("small.clipped", { title: reason }, reason),
  ];
}

/** @param {Listed} pipeline */
function trouble(pipeline) {
  const { name, error, note, next_restart_at: restart } = pipeline;
  const message = error?.message ?? note;
  if (!(message && isBroken(pipeline))) return null;
  const packet = stateOf(pipeline) === "jammed" && PACKET_ID.exec(message)?.[0];
  const notice = h(
    "div.notice.bad",
    null,
    h("strong", { title: message }, prose(message)),
    error?.hint && h("p", null, prose(error.hint)),
    h("p.row", null, [
      restart && h("span", null, "It starts again ", when(restart), "."),
      packet && h("a", { href: link(["p", name, "packets", packet]) }, "Follow that packet"),
      h("a", { href: link(["p", name, "logs"]) }, "Read its log"),
    ]),
  );
  return h("tr.trouble", null, h("td", { colspan: FIGURES.length + 2 }, notice));
}
