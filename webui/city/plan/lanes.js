// Where on its roads each lane runs: side by side with those that share them. Pure.

import { CELL, HEADINGS, headingOf, ROAD } from "./projection.js";

/** @import { Point } from "../../graph/camera.js" */
/** @import { Edge } from "../../graph/model.js" */
/** @import { Cell } from "./projection.js" */
/** @import { Route } from "./routing.js" */
/** @typedef {{ edge: Edge, corners: Point[], width: number }} Lane on the ground, door to door */
/**
 * A straight part of a lane.
 * @typedef {object} Run
 * @property {"x" | "y"} across the axis on which it does not move
 * @property {number} line its cell on that axis
 * @property {number[]} span its least and greatest cell on the other
 * @property {number} lane its place among the lanes
 * @property {Cell[]} cells of the whole lane
 * @property {number} first where in those it begins
 * @property {number} heading
 * @property {number} shift from the middle of the road
 * @property {number} room between it and the next
 */

const WIDEST = 9;
/** From the middle of a lot. */
const DOOR = 27;

/** @param {Route[]} routes @returns {Lane[]} */
export function lanesOf(routes) {
  const runs = routes.map(({ cells }, lane) => runsOf(cells, lane));
  const roads = Map.groupBy(runs.flat(), ({ across, line }) => `${across}${line}`);
  for (const road of roads.values()) crowdsOf(road).map(ordered).forEach(spread);
  return routes.map(({ edge, cells }, nth) => {
    const [from, to] = [cells[0], cells[cells.length - 1]];
    const here = { x: from.x * CELL + DOOR, y: 0 };
    const corners = runs[nth].map(({ across, line, shift }) => {
      here[across] = line * CELL + shift;
      return { ...here };
    });
    corners.push({ x: here.x, y: to.y * CELL + DOOR });
    return { edge, corners, width: Math.min(...runs[nth].map(({ room }) => room)) };
  });
}

/** @param {Cell[]} cells @param {number} lane @returns {Run[]} */
function runsOf(cells, lane) {
  const headings = cells.slice(1).map((cell, nth) => headingOf(cells[nth], cell));
  const firsts = [...headings.keys()].filter((nth) => headings[nth] !== headings[nth - 1]);
  return firsts.map((first, nth) => {
    const [from, to] = [cells[first], cells[firsts[nth + 1] ?? headings.length]];
    const [across, along] = /** @type {("x" | "y")[]} */ (
      from.x === to.x ? ["x", "y"] : ["y", "x"]
    );
    const span = [from[along], to[along]].sort((a, b) => a - b);
    const place = { across, line: from[across], span, shift: 0, room: WIDEST };
    return { ...place, lane, cells, first, heading: headings[first] };
  });
}

/** Those that touch, or are joined by others that do. @param {Run[]} road */
function crowdsOf(road) {
  /** @type {Run[][]} */
  const crowds = [];
  let end = -Infinity;
  for (const run of road.sort((a, b) => a.span[0] - b.span[0])) {
    if (run.span[0] > end) crowds.push([]);
    crowds[crowds.length - 1].push(run);
    end = Math.max(end, run.span[1]);
  }
  return crowds;
}

/** Across the road. Each goes before the first that it should. @param {Run[]} crowd */
function ordered(crowd) {
  /** @type {Run[]} */
  const order = [];
  for (const run of crowd) {
    const place = order.findIndex((other) => sideOf(run, other) < 0);
    order.splice(place < 0 ? order.length : place, 0, run);
  }
  return order;
}

/**
 * Two lanes are followed to where they part, and each keeps to the side that it leaves by. So they
 * do not cross at the bends that they take together.
 * @param {Run} a @param {Run} b @returns {number} negative if `a` has the lesser shift
 */
function sideOf(a, b) {
  if (a.lane > b.lane) return -sideOf(b, a);
  const shared = Math.max(a.span[0], b.span[0]);
  if (shared > Math.min(a.span[1], b.span[1])) return 0;
  const along = a.across === "x" ? "y" : "x";
  const [i, j] = [a, b].map(({ cells, first }) => first + Math.abs(shared - cells[first][along]));
  const rightward = HEADINGS[(a.heading + 1) % 4][a.across];
  for (const way of [1, -1]) {
    const otherWay = a.heading === b.heading ? way : -way;
    let heading = way > 0 ? a.heading : (a.heading + 2) % 4;
    for (let far = 0; a.cells[i + way * (far + 1)] && b.cells[j + otherWay * (far + 1)]; far++) {
      const here = a.cells[i + way * far];
      const nexts = [a.cells[i + way * (far + 1)], b.cells[j + otherWay * (far + 1)]];
      const [turn, otherTurn] = nexts.map((next) => (headingOf(here, next) - heading + 5) % 4);
      if (turn !== otherTurn) return (turn - otherTurn) * way * rightward;
      heading = headingOf(here, nexts[0]);
    }
  }
  return -rightward;
}

/** @param {Run[]} crowd */
function spread(crowd) {
  /** @type {number[]} */
  const tracks = [];
  for (const { span } of crowd) {
    const touching = tracks.filter(
      (_, nth) => crowd[nth].span[0] <= span[1] && span[0] <= crowd[nth].span[1],
    );
    tracks.push(Math.max(-1, ...touching) + 1);
  }
  const count = Math.max(...tracks) + 1;
  const room = Math.min(WIDEST, ROAD / count);
  crowd.forEach((run, nth) => {
    Object.assign(run, { room, shift: (tracks[nth] - (count - 1) / 2) * room });
  });
}
