// The roads that each lane takes: few, in plain view, and past no other door. Pure.

import { beside, boundsOf, CELL, HEADINGS, keyOf, seenCell } from "./projection.js";

/** @import { Edge } from "../../graph/model.js" */
/** @import { Cell } from "./projection.js" */
/** @typedef {{ edge: Edge, cells: Cell[] }} Route from one lot to another */
/** @typedef {{ cell: Cell, heading: number, cost: number, before?: Leg }} Leg */

const COST = { cell: 10, turn: 3, shared: 2, crowded: 8, door: 20, stray: 3, hidden: 40 };
// Above the cost of a cell, which gives up the very best way for a much shorter search.
const HASTE = 12;
/** The legs that any search may try, before it starts again in more haste. */
const PATIENCE = 500;
/** How far above and below the buildings a lane may go, in the picture. */
const VERGE = { above: 170, below: 120 };
/** From a building, the roads that it or its label stands in front of. */
export const HIDDEN = [
  [-1, 0],
  [0, -1],
  [-1, -1],
  [-2, -1],
  [-1, -2],
];

/** A lane leaves by a building's right door, and enters by the left one.
 * @param {Edge[]} edges @param {Map<string, Cell>} lots by step @returns {Route[]} */
export function routesOf(edges, lots) {
  /** @type {Map<string, number>} */
  const tolls = new Map();
  const charge = (/** @type {Cell} */ cell, /** @type {number} */ toll) =>
    tolls.set(keyOf(cell), (tolls.get(keyOf(cell)) ?? 0) + toll);
  for (const lot of lots.values()) {
    for (const [x, y] of HIDDEN) charge(beside(lot, x, y), COST.hidden);
    for (const door of [beside(lot, 1, 0), beside(lot, 0, 1)]) charge(door, COST.door);
  }
  const { top, bottom } = boundsOf([...lots.values()].map(seenCell));
  const tollAt = (/** @type {Cell} */ cell) => {
    const { y } = seenCell(cell);
    const isRoad = (cell.x | cell.y) & 1 && y > top - VERGE.above && y < bottom + VERGE.below;
    return isRoad ? (tolls.get(keyOf(cell)) ?? 0) : null;
  };
  return edges.map((edge) => {
    const [from, to] = /** @type {Cell[]} */ ([lots.get(edge.from), lots.get(edge.to)]);
    const cells = way(beside(from, 1, 0), beside(to, 0, 1), tollAt);
    for (const cell of cells) if ((tollAt(cell) ?? 0) < COST.crowded) charge(cell, COST.shared);
    return { edge, cells: [from, ...cells, to] };
  });
}

/** A*, over cells and the heading in which they are reached.
 * @param {Cell} start @param {Cell} goal @param {(cell: Cell) => number | null} tollAt */
function way(start, goal, tollAt) {
  const between = boundsOf([start, goal].map(seenCell));
  for (let haste = HASTE; ; haste *= 2) {
    const cells = search(start, goal, haste, (leg, cell, heading) => {
      const toll = tollAt(cell);
      // A turn that cannot be seen would leave the reader guessing where the lane comes out.
      const turn = heading === leg.heading ? 0 : COST.turn + (tollAt(leg.cell) ?? 0);
      return toll === null ? null : COST.cell + toll + turn + COST.stray * beyond(cell, between);
    });
    if (cells) return cells;
  }
}

/**
 * Null if it would take long. Costs are whole numbers, so the queue is a list for each.
 * @param {Cell} start @param {Cell} goal @param {number} haste what each cell to go counts for
 * @param {(leg: Leg, cell: Cell, heading: number) => number | null} costOf
 */
function search(start, goal, haste, costOf) {
  const left = (/** @type {Cell} */ { x, y }) => Math.abs(goal.x - x) + Math.abs(goal.y - y);
  /** @type {Map<number, Leg[]>} */
  const queue = new Map([[0, [{ cell: start, heading: 0, cost: 0 }]]]);
  const reached = new Set();
  const most = PATIENCE + (left(start) * haste) / 4;
  for (let least = 0; reached.size < most; ) {
    const leg = queue.get(least)?.pop();
    if (!leg) {
      least++;
      continue;
    }
    if (!left(leg.cell)) return cellsTo(leg);
    const state = `${keyOf(leg.cell)},${leg.heading}`;
    if (reached.has(state)) continue;
    reached.add(state);
    HEADINGS.forEach(({ x, y }, heading) => {
      const cell = beside(leg.cell, x, y);
      const more = heading === (leg.heading + 2) % 4 ? null : costOf(leg, cell, heading);
      if (more === null) return;
      const cost = leg.cost + more;
      const rank = cost + (left(cell) - left(start)) * haste;
      if (!queue.has(rank)) queue.set(rank, []);
      queue.get(rank)?.push({ cell, heading, cost, before: leg });
      least = Math.min(least, rank);
    });
  }
  return null;
}

/** In cells. @param {Cell} cell @param {ReturnType<typeof boundsOf>} bounds in the picture */
function beyond(cell, { left, right, top, bottom }) {
  const { x, y } = seenCell(cell);
  return (Math.max(left - x, x - right, 0) + 2 * Math.max(top - y, y - bottom, 0)) / CELL;
}

/** @param {Leg} last */
function cellsTo(last) {
  const cells = [];
  for (let /** @type {Leg | undefined} */ leg = last; leg; leg = leg.before) cells.push(leg.cell);
  return cells.reverse();
}
