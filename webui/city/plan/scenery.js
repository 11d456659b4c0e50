// The land around a pipeline, what stands on it, and where cars drive. Pure.
//
// What a lot holds follows from its place alone, so an edit leaves the rest of the town as it was.

import { beside, HEADINGS, keyOf } from "./projection.js";
import { HIDDEN } from "./routing.js";

/** @import { Cell } from "./projection.js" */
/** @typedef {typeof LOW[number] | typeof TALL[number]} Use */
/** @typedef {{ lot: Cell, use: Use, luck: number }} Scene */
/** @typedef {{ road: Cell, heading: number, luck: number }} Car it keeps between two crossings */

export const LOW = /** @type {const} */ ([
  "garden",
  "pond",
  "field",
  "lawn",
  "court",
  "lawn",
  "orchard",
  "lawn",
  "orchard",
]);
const TALL = /** @type {const} */ (["houses", "cottage", "wood", "flats", "wood", "houses"]);
const TALL_SHARE = 0.88;
/** In cells, across the picture and down it. */
const REACH = { across: 7.5, down: 8.5 };
const MOST_SCENES = 500;
const CARS = { most: 14, share: 0.11 };

/** The same number from 0 to 1 for the same cell and salt. @param {Cell} cell @param {number} salt */
export function luckAt({ x, y }, salt) {
  let mixed =
    Math.imul(x, 0x27d4eb2d) ^ Math.imul(y + 99, 0x165667b1) ^ Math.imul(salt, 0x9e3779b1);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
}

/** The lots near a building or beside a lane, from the back to the front.
 * @param {Cell[]} built @param {Cell[]} driven the cells of all lanes */
export function landOf(built, driven) {
  /** @type {Map<string, Cell>} */
  const land = new Map();
  const add = (/** @type {Cell} */ lot) => land.set(keyOf(lot), lot);
  for (const lot of built) {
    for (let x = -6; x <= 6; x += 2) {
      for (let y = -6; y <= 6; y += 2) {
        if (Math.hypot((x - y) / REACH.across, (x + y + 1) / REACH.down) < 1)
          add(beside(lot, x, y));
      }
    }
  }
  for (const cell of driven) lotsAt(cell).forEach(add);
  return [...land.values()].sort((a, b) => a.x + a.y - b.x - b.y || a.x - b.x);
}

/** @param {Cell[]} land @param {Cell[]} built @param {Cell[]} driven @returns {Scene[]} */
export function sceneryOf(land, built, driven) {
  const [sites, lanes] = [new Set(built.map(keyOf)), new Set(driven.map(keyOf))];
  const share = MOST_SCENES / land.length;
  const free = land.filter((lot) => !sites.has(keyOf(lot)) && luckAt(lot, 1) < share);
  return free.map((lot) => {
    const has = (/** @type {Set<string>} */ set, /** @type {number} */ x, y = x) =>
      set.has(keyOf(beside(lot, x, y)));
    const isInFront = has(sites, -2, 0) || has(sites, 0, -2) || has(sites, -2) || has(lanes, -1);
    const isUnderLabel = has(sites, 2);
    const uses = isInFront || isUnderLabel || luckAt(lot, 2) > TALL_SHARE ? LOW : TALL;
    return { lot, use: uses[Math.floor(luckAt(lot, 3) * uses.length)], luck: luckAt(lot, 4) };
  });
}

/** Only on roads that no lane uses, and that no building hides.
 * @param {Cell[]} land @param {Cell[]} built @param {Cell[]} driven @returns {Car[]} */
export function carsOf(land, built, driven) {
  const behind = built.flatMap((lot) => HIDDEN.map(([x, y]) => beside(lot, x, y)));
  const closed = new Set([...driven, ...behind].map(keyOf));
  const cars = land.flatMap((lot) =>
    [0, 1].map((side) => {
      const road = beside(lot, HEADINGS[side].x, HEADINGS[side].y);
      const heading = 1 - side + (luckAt(road, 5) < 0.5 ? 0 : 2);
      return { road, heading, luck: luckAt(road, 6) };
    }),
  );
  return cars
    .filter(({ road, luck }) => luck < CARS.share && !closed.has(keyOf(road)))
    .sort((a, b) => a.luck - b.luck)
    .slice(0, CARS.most);
}

/** The one, two or four lots that a cell touches. @param {Cell} cell */
function lotsAt({ x, y }) {
  const evens = (/** @type {number} */ n) => (n & 1 ? [n - 1, n + 1] : [n]);
  return evens(x).flatMap((x) => evens(y).map((y) => ({ x, y })));
}
