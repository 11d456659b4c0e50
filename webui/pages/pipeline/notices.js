// What keeps a pipeline from simply running, and what to do about it.

import { h } from "../../core/dom.js";
import { link } from "../../core/router.js";
import { plural } from "../../core/wording.js";
import { problem } from "../../parts/states.js";
import { prose } from "../../parts/text.js";
import { when } from "../../parts/time.js";

/** @import { ApiError, Shapes } from "../../core/api.js" */
/** @import { Content } from "../../core/dom.js" */
/** @import { Pipeline } from "./tabs.js" */

const MOST_LISTED = 8;

/**
 * @param {Pipeline} pipeline
 * @param {Shapes["Approval"] | undefined} approval
 * @param {ApiError | undefined} refusal of the last start
 */
export function notices(pipeline, approval, refusal) {
  const { fault, error } = pipeline;
  return [
    refusal ? problem(refusal) : broken(pipeline),
    fault && !error && notice("bad", prose(fault.message), prose(fault.hint)),
    unapproved(approval),
    paused(pipeline),
    jammed(pipeline),
    outages(pipeline),
    draining(pipeline),
  ];
}

/** @param {string} tone @param {Content} title @param {...Content} text */
function notice(tone, title, ...text) {
  const props = { class: tone, role: "note" };
  return h("div.notice", props, h("strong", null, title), h("p", null, text));
}

/** @param {string} name @param {string} id @param {string} text @param {string} [state] */
function toTab(name, id, text, state) {
  return [" ", h("a.nowrap", { href: link(["p", name, id], { state }) }, text), "."];
}

/** @param {Pipeline} pipeline */
function toWaiting({ name, stats }) {
  if (stats?.blocked) return toTab(name, "packets", "See what is blocked", "blocked");
  return !!stats?.pending && toTab(name, "packets", "See what is pending", "pending");
}

/** The engine's messages have no full stop. @param {string | null | undefined} text */
function sentence(text) {
  return text ? [prose(text), /[.?!]$/.test(text) ? " " : ". "] : null;
}

/** @param {Pipeline} pipeline */
function broken(pipeline) {
  const { name, state, error, note, fault, next_restart_at: restart } = pipeline;
  /** @type {Record<string, string>} */
  const titles = {
    backoff: "It crashed",
    crashed: "It crashed, and will not start again by itself",
    failed: "It failed",
    unreachable: "It does not answer",
  };
  if (!(error || (titles[state] && !fault))) return null;
  return notice("bad", titles[state] ?? "Its last start failed", [
    sentence(error?.message ?? note),
    restart ? ["It starts again ", when(restart), "."] : sentence(error?.hint),
    toTab(name, "logs", "Read its log"),
    toWaiting(pipeline),
  ]);
}

/** @param {Shapes["Approval"] | undefined} approval */
export function unapproved(approval) {
  if (!approval || approval.effective === "approved") return null;
  const { name, effective, by, reason } = approval;
  const title = effective === "rejected" ? "It was rejected" : "It waits for your approval";
  const review = h("a", { href: link(["agents", name]) }, "Review it");
  return notice("accent", title, `${by} wrote it. `, sentence(reason), review);
}

/** @param {Pipeline} pipeline */
function paused(pipeline) {
  const { paused_reason: reason, runner, journal } = pipeline;
  if (!reason) return null;
  const status = runner ?? journal;
  const until = status?.budget_resumes_at;
  if (reason === "budget") {
    const resumes = until && runner && ["It resumes by itself ", when(until), "."];
    return notice(
      "warn",
      "Paused: the day's agent budget is spent",
      sentence(runner?.note),
      resumes,
    );
  }
  const why = reason === "manual" ? "" : `: ${reason}`;
  return notice("warn", runner ? `Paused${why}` : `It will start paused${why}`, [
    runner?.note !== reason && sentence(runner?.note),
    runner ? "It still accepts packets, and holds them." : "Resume it after the start.",
    toWaiting(pipeline),
  ]);
}

/** @param {Pipeline} pipeline */
function jammed(pipeline) {
  if (pipeline.status !== "jammed") return null;
  return notice(
    "bad",
    "Jammed: nothing is being delivered",
    sentence(pipeline.note),
    toWaiting(pipeline),
  );
}

/** @param {Pipeline} pipeline */
function outages(pipeline) {
  return pipeline.runner?.outages
    .slice(0, MOST_LISTED)
    .map(({ step, held }) =>
      notice("warn", `Outage at ${step}`, [
        `It keeps failing, so it holds back ${plural(held, "packet")} until a try succeeds.`,
        toTab(pipeline.name, "logs", "Read its log"),
        toWaiting(pipeline),
      ]),
    );
}

/** @param {Pipeline} pipeline */
function draining({ status, stats }) {
  if (status !== "draining") return null;
  const left = plural(stats?.pending ?? 0, "packet");
  return notice("info", "Draining", `It takes nothing new, and has ${left} left before it stops.`);
}
