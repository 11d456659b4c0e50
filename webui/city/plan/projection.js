// The ground, and how it is seen. Pure.
//
// On the ground, x leads down to the right of the picture and y down to the left. A cell is a
// point of the street grid: a lot where both numbers are even, a crossing where both are odd, and
// otherwise the middle of a road. Steps stand on plots, which are the lots of every third line
// across the picture, so that there is room for a building and its label between two of them.

/** @import { Point } from "../../graph/camera.js" */
/** @typedef {Point} Cell */
/** @typedef {Point} Plot a column and a row */

/** From one cell to the next, on the ground. */
export const CELL = 56;
export const ROAD = 30;
/** The side of a lot. */
export const LOT = 2 * CELL - ROAD;
/** From one plot to the next, in the picture. */
export const PITCH = { x: 4 * CELL, y: 3 * CELL };
/** Down to the right, and on clockwise. @type {Point[]} */
export const HEADINGS = [
  { x: 1, y: 0 },
  { x: 0, y: 1 },
  { x: -1, y: 0 },
  { x: 0, y: -1 },
];

/** @param {number} x @param {number} y @param {number} [z] @returns {Point} in the picture */
export function seen(x, y, z = 0) {
  return { x: x - y, y: (x + y) / 2 - z };
}

/** @param {Cell} cell */
export function seenCell({ x, y }) {
  return seen(x * CELL, y * CELL);
}

/** Every other row stands half a plot to the side. @param {Plot} plot @returns {Cell} */
export function lotOf({ x: column, y: row }) {
  const [across, down] = [2 * column + (row & 1), 3 * row];
  return { x: down + across, y: down - across };
}

/** @param {Point} point in the picture @returns {Plot} the nearest */
export function plotAt({ x, y }) {
  const row = Math.round(y / PITCH.y);
  return { x: Math.round(x / PITCH.x - (row & 1) / 2), y: row };
}

/** @param {Point} point @param {number} x @param {number} y @returns {Point} */
export function beside(point, x, y) {
  return { x: point.x + x, y: point.y + y };
}

/** For sets and maps. @param {Point} point */
export function keyOf({ x, y }) {
  return `${x},${y}`;
}

/** @param {Point} from @param {Point} to along one axis @returns {number} in `HEADINGS` */
export function headingOf(from, to) {
  const [x, y] = [to.x - from.x, to.y - from.y];
  if (Math.abs(x) > Math.abs(y)) return x > 0 ? 0 : 2;
  return y > 0 ? 1 : 3;
}

/** @param {Point[]} points */
export function boundsOf(points) {
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  if (!points.length) return { left: 0, right: 0, top: 0, bottom: 0 };
  const [left, right] = [Math.min(...xs), Math.max(...xs)];
  return { left, right, top: Math.min(...ys), bottom: Math.max(...ys) };
}
