// What has passed along each edge between two answers, and how many dots stand for it. Pure.

import { edgeId, loopId } from "../model.js";

/** @typedef {import("../../core/api.js").Shapes["GraphNode"]} Counted */
/** @typedef {Map<string, number>} ByEdge */

export const ANSWER_MS = 2000;
export const MOST_DOTS = 16;
const MOST_ON_AN_EDGE = 2;
const BUSY = 100; // packets on one edge between two answers

/** @param {Counted[]} nodes @returns {ByEdge} */
export function passedOf(nodes) {
  const passed = new Map();
  for (const { id, from, loop } of nodes) {
    for (const source of from) passed.set(edgeId(source, id), source.passed);
    if (loop) passed.set(loopId(id), loop.passed);
  }
  return passed;
}

/** Only edges with traffic. A count may fall, such as after a crash.
 * @param {ByEdge} before @param {ByEdge} now @returns {ByEdge} */
export function trafficBetween(before, now) {
  const gains = [...now].map(([id, passed]) => [id, passed - (before.get(id) ?? passed)]);
  return new Map(/** @type {[string, number][]} */ (gains).filter(([, gain]) => gain > 0));
}

/** Whether the pipeline needs the processor more than a page does. @param {ByEdge} traffic */
export function isBusy(traffic) {
  return Math.max(...traffic.values()) >= BUSY;
}

/** The busiest edges first, and each gets one before any gets a second.
 * @param {ByEdge} traffic @returns {{ id: string, nth: number }[]} */
export function dotsFor(traffic) {
  const busiest = [...traffic].sort(([, a], [, b]) => b - a);
  const rounds = Array.from({ length: MOST_ON_AN_EDGE }, (_, nth) =>
    busiest.filter(([, gain]) => gain > nth).map(([id]) => ({ id, nth })),
  );
  return rounds.flat().slice(0, MOST_DOTS);
}
