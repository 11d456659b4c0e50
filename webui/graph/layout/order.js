// The order within each column that makes few edges cross: barycentre sweeps, then swaps.

/** @import { Column, Slot } from "./columns.js" */

const SWEEPS = 8;

/** @param {Column[]} columns */
export function untangle(columns) {
  columns.forEach(number);
  let best = { crossed: Infinity, orders: columns.map(({ slots }) => slots) };
  for (let sweep = 0; sweep < SWEEPS && best.crossed; sweep++) {
    const side = sweep % 2 ? "after" : "before";
    for (const column of sweep % 2 ? columns.toReversed() : columns) sort(column, side);
    columns.forEach(swapNeighbours);
    const crossed = sum(columns.map(crossingsAfter));
    if (crossed < best.crossed) best = { crossed, orders: columns.map(({ slots }) => [...slots]) };
  }
  columns.forEach((column, nth) => {
    column.slots = best.orders[nth];
  });
}

/** @param {number[]} amounts */
export function sum(amounts) {
  return amounts.reduce((total, amount) => total + amount, 0);
}

/** @param {Column} column */
function number({ slots }) {
  slots.forEach((slot, place) => {
    slot.place = place;
  });
}

/** @param {Column} column @param {"before" | "after"} side */
function sort(column, side) {
  const centre = (/** @type {Slot} */ slot) =>
    slot[side].length ? sum(slot[side].map(({ place }) => place)) / slot[side].length : slot.place;
  column.slots.sort((a, b) => centre(a) + a.lean - centre(b) - b.lean);
  number(column);
}

/** @param {Column} column */
function swapNeighbours(column) {
  const { slots } = column;
  const cost = (/** @type {Slot} */ upper, /** @type {Slot} */ lower) =>
    crossings(upper.before, lower.before) + crossings(upper.after, lower.after);
  for (let nth = 1; nth < slots.length; nth++) {
    const [upper, lower] = [slots[nth - 1], slots[nth]];
    if (cost(lower, upper) < cost(upper, lower)) slots.splice(nth - 1, 2, lower, upper);
  }
  number(column);
}

/** @param {Column} column */
function crossingsAfter({ slots }) {
  const ends = slots.map(({ after }) => after);
  return sum(ends.map((upper, nth) => crossings(upper, ends.slice(nth + 1).flat())));
}

/** @param {Slot[]} upper where an upper slot's edges lead @param {Slot[]} lower */
function crossings(upper, lower) {
  return sum(upper.map((end) => lower.filter(({ place }) => place < end.place).length));
}
