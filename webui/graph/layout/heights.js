// How high each slot stands: level with its neighbours, as far as its column has room.

import { sum } from "./order.js";

/** @import { Column, Slot } from "./columns.js" */

const BETWEEN_NODES = 30;
const BESIDE_A_LANE = 14;
const UNDER_A_LOOP = 22;
const ROUNDS = 4;

/** @param {Column[]} columns @param {Slot[][]} loops the lanes of each back edge */
export function level(columns, loops) {
  const main = columns.filter(({ isForLabels }) => !isForLabels);
  for (let round = 0; round < ROUNDS; round++) {
    for (const column of main.toReversed()) settle(column, (slot) => among(slot, "after"));
    // Ending in this direction keeps a plain chain exactly straight.
    for (const column of main) settle(column, (slot) => among(slot, "before"));
  }
  for (const column of columns.filter(({ isForLabels }) => isForLabels)) {
    settle(column, (slot) => among(slot, "after"));
  }
  loops.forEach(flatten);
}

/** The middle of its neighbours, looking past labels. @param {Slot} slot @param {"before" | "after"} side */
function among(slot, side) {
  const heights = slot[side].map((next) => (next.column.isForLabels ? next[side][0] : next).y);
  return heights.length ? (Math.min(...heights) + Math.max(...heights)) / 2 : slot.y;
}

/**
 * The heights closest to those wished for that keep the order and the gaps. Slots that would
 * overlap are pooled, and move as one.
 * @param {Column} column @param {(slot: Slot) => number} wish
 */
function settle({ slots }, wish) {
  /** @type {{ members: { slot: Slot, offset: number, shift: number }[], shift: number }[]} */
  const pools = [];
  let offset = 0;
  slots.forEach((slot, nth) => {
    if (nth) offset += distance(slots[nth - 1], slot);
    const shift = wishOf(slot, wish) - offset;
    const pool = { members: [{ slot, offset, shift }], shift };
    while (pools.length && pools[pools.length - 1].shift > pool.shift) {
      pool.members.unshift(...(pools.pop()?.members ?? []));
      pool.shift = sum(pool.members.map((each) => each.shift)) / pool.members.length;
    }
    pools.push(pool);
  });
  for (const { members, shift } of pools) {
    for (const member of members) member.slot.y = member.offset + shift;
  }
}

/** @param {Slot} slot @param {(slot: Slot) => number} wish @returns {number} */
function wishOf(slot, wish) {
  return slot.over ? wishOf(slot.over, wish) - distance(slot, slot.over) : wish(slot);
}

/** Raise a loop's lanes to the highest of them, where nothing is in the way. @param {Slot[]} lanes */
function flatten(lanes) {
  const top = Math.min(...lanes.map(({ y }) => y));
  for (const lane of lanes) lift(lane, top);
}

/** @param {Slot} lane @param {number} y */
function lift(lane, y) {
  const above = lane.column.slots[lane.column.slots.indexOf(lane) - 1];
  if (above?.over) lift(above, y - distance(above, lane));
  lane.y = Math.min(lane.y, above ? Math.max(y, above.y + distance(above, lane)) : y);
}

/** From middle to middle. @param {Slot} upper @param {Slot} lower */
function distance(upper, lower) {
  const beside = upper.over && lower.isNode ? UNDER_A_LOOP : BESIDE_A_LANE;
  return (
    (upper.height + lower.height) / 2 + (upper.isNode && lower.isNode ? BETWEEN_NODES : beside)
  );
}
