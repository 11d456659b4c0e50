// Which plot each step stands on: where someone put it, or else where the graph has it. Pure.

import { clamp } from "../../graph/camera.js";
import { layoutOf } from "../../graph/layout/layout.js";
import { beside, boundsOf, keyOf } from "./projection.js";

/** @import { Model } from "../../graph/model.js" */
/** @import { Plot } from "./projection.js" */
/** @typedef {Map<string, Plot>} Plots by step */

const BOX = { width: 100, height: 100 };
const FARTHEST = 400;
/** How far beyond the town a building may be put, in plots. */
const OUTSKIRTS = 2;

/** No two share a plot. They come in reading order. @param {Model} model @param {Plots} moved */
export function plotsOf(model, moved) {
  const laidOut = hanging(model);
  /** @type {Plots} */
  const plots = new Map();
  const taken = new Set();
  const claim = (/** @type {string} */ step, /** @type {Plot | undefined} */ plot) => {
    if (!plot || plots.has(step) || taken.has(keyOf(plot))) return;
    plots.set(step, plot);
    taken.add(keyOf(plot));
  };
  for (const step of laidOut.keys()) claim(step, sound(moved.get(step)));
  for (const [step, plot] of laidOut) claim(step, plot);
  for (const [step, plot] of laidOut) {
    for (let down = 1; !plots.has(step); down++) claim(step, beside(plot, 0, down));
  }
  return new Map([...plots].sort(([, a], [, b]) => a.x - b.x || a.y - b.y));
}

/** The plot itself, or the last one on the way to it. @param {Plots} plots @param {Plot} plot */
export function withinReach(plots, { x, y }) {
  const { left, right, top, bottom } = boundsOf([...plots.values()]);
  return {
    x: clamp(x, left - OUTSKIRTS, right + OUTSKIRTS),
    y: clamp(y, top - OUTSKIRTS, bottom + OUTSKIRTS),
  };
}

/** @param {Plots} plots @param {Plot} plot */
export function stepOn(plots, plot) {
  return [...plots].find(([, each]) => keyOf(each) === keyOf(plot))?.[0];
}

/** Whatever stands there takes the step's old plot.
 * @param {Plots} moved @param {Plots} plots @param {string} step @param {Plot} plot */
export function afterMove(moved, plots, step, plot) {
  const [after, other, old] = [new Map(moved), stepOn(plots, plot), plots.get(step)];
  if (other && !old) return after;
  if (other && old) after.set(other, old);
  return after.set(step, plot);
}

/**
 * The graph's columns, in the graph's order. A step is no higher than the highest that feeds it, so
 * branches hang from the main street, and their lanes need not pass behind its buildings.
 * @param {Model} model @returns {Plots}
 */
function hanging(model) {
  const entering = Map.groupBy(model.edges, ({ to }) => to);
  /** @type {Plots} */
  const plots = new Map();
  let last = { x: -1, y: 0 };
  for (const { node, rank } of layoutOf(model, BOX).boxes) {
    const feeders = (entering.get(node.id) ?? []).flatMap(({ from }) => plots.get(from) ?? []);
    last = { x: rank, y: Math.max(boundsOf(feeders).top, last.x === rank ? last.y + 1 : 0) };
    plots.set(node.id, last);
  }
  return plots;
}

/** What a browser has kept may be anything. @param {Plot | undefined} plot */
function sound(plot) {
  const isSound = (/** @type {number} */ n) => Number.isInteger(n) && Math.abs(n) <= FARTHEST;
  return plot && isSound(plot.x) && isSound(plot.y) ? plot : undefined;
}
