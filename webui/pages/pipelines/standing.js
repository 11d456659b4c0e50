// How a listed pipeline stands: its state in one word, and how urgently it needs someone.

/** @typedef {import("../../core/api.js").Shapes["Listed"]} Listed */

const BROKEN = ["failed", "crashed", "backoff", "unreachable", "jammed"];

/** @param {Listed} pipeline */
export function stateOf({ state, status }) {
  return (state === "running" && status) || state;
}

/** @param {Listed} pipeline */
export function isUp({ pid }) {
  return pid !== null;
}

/** @param {Listed} pipeline */
export function isBroken(pipeline) {
  const isUnreadable = !pipeline.stats && pipeline.state !== "starting";
  return BROKEN.includes(stateOf(pipeline)) || pipeline.error !== null || isUnreadable;
}

/** 0 if all is well. What someone has stopped asks for nothing. @param {Listed} pipeline */
export function urgencyOf(pipeline) {
  const { stats } = pipeline;
  if (isBroken(pipeline)) return 3;
  if (!isUp(pipeline)) return 0;
  if (stateOf(pipeline) === "paused" || stats?.blocked || stats?.escalated) return 2;
  return stats?.dead_lettered ? 1 : 0;
}

/** @param {Listed[]} pipelines @param {(pipeline: Listed) => number | undefined} figure */
export function totalOf(pipelines, figure) {
  return pipelines.reduce((total, each) => total + (figure(each) ?? 0), 0);
}
