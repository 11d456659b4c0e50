// The whole plan of a pipeline's town. Pure.

import { lanesOf } from "./lanes.js";
import { plotsOf } from "./plots.js";
import { boundsOf, lotOf, seenCell } from "./projection.js";
import { routesOf } from "./routing.js";
import { carsOf, landOf, sceneryOf } from "./scenery.js";

/** @typedef {ReturnType<typeof townOf>} Town */

/** Around the buildings. The scenery goes on beyond it, and need not be in view. */
const MARGIN = { side: 100, top: 140, bottom: 70 };

export const MOST = { nodes: 100, edges: 200 };

/** A larger town would be slow to draw, and its roads too full to read.
 * @param {import("../../graph/model.js").Model} model */
export function fitsInTown({ nodes, edges }) {
  return nodes.length <= MOST.nodes && edges.length <= MOST.edges;
}

/** `origin` is where the picture's own is in a drawing of `size`.
 * @param {import("../../graph/model.js").Model} model @param {import("./plots.js").Plots} moved */
export function townOf(model, moved) {
  const plots = plotsOf(model, moved);
  const lots = new Map([...plots].map(([step, plot]) => [step, lotOf(plot)]));
  const routes = routesOf(model.edges, lots);
  const [built, driven] = [[...lots.values()], routes.flatMap(({ cells }) => cells)];
  const land = landOf(built.length ? built : [{ x: 0, y: 0 }], driven);
  const { left, right, top, bottom } = boundsOf(built.map(seenCell));
  return {
    plots,
    lots,
    land,
    lanes: lanesOf(routes),
    scenery: sceneryOf(land, built, driven),
    cars: carsOf(land, built, driven),
    origin: { x: MARGIN.side - left, y: MARGIN.top - top },
    size: {
      width: right - left + 2 * MARGIN.side,
      height: bottom - top + MARGIN.top + MARGIN.bottom,
    },
  };
}
