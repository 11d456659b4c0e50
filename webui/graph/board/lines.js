// The course of each wire between cards that may stand anywhere. Pure.

import { around, between, through } from "../layout/curves.js";

/** @import { Curve, Point } from "../layout/curves.js" */
/** @import { Box, Layout, Wire } from "../layout/layout.js" */
/** @import { Block } from "../stage.js" */

/** The height of a card's last line, of which a route has one for each branch. */
export const ROW = 25;
const LOOP = { inset: 0.25, bend: 20, above: 28 };
const TURN = { reach: 40, room: 96, below: 62 };

/** A wire keeps its tidy course for as long as its ends have moved together.
 * @param {Layout} layout @param {Map<string, Box>} boxes where the cards stand now @returns {Wire[]} */
export function rewired(layout, boxes) {
  const tidy = new Map(layout.boxes.map((box) => [box.node.id, box]));
  const endAt = (/** @type {string} */ id) => {
    const [box, was] = /** @type {Box[]} */ ([boxes.get(id), tidy.get(id)]);
    return { box, x: box.x - was.x, y: box.y - was.y };
  };
  return layout.wires.map((wire) => {
    const [from, to] = [endAt(wire.edge.from), endAt(wire.edge.to)];
    const port = portAt(from.box, wire.edge.branch);
    if (Math.hypot(from.x - to.x, from.y - to.y) > 0.5) {
      if (wire.isBack) return overTheTop(wire, from.box, to.box);
      return { ...wire, curves: reaching(port, entryOf(to.box)) };
    }
    const shifted = (/** @type {Point} */ { x, y }) => ({ x: x + from.x, y: y + from.y });
    const curves = wire.curves.map((curve) => /** @type {Curve} */ (curve.map(shifted)));
    if (!wire.isBack) [curves[0]] = through([port, curves[0][3]]);
    return { ...wire, curves, label: wire.label && { ...wire.label, ...shifted(wire.label) } };
  });
}

/** @param {Box} box @param {string | null} [branch] @returns {Point} */
export function portAt({ node, x, y, width, height }, branch) {
  const { branches = [] } = /** @type {Block} */ (node);
  const nth = branch ? branches.indexOf(branch) : -1;
  const down = nth < 0 ? height / 2 : height - (branches.length - nth - 0.5) * ROW;
  return { x: x + width, y: y + down };
}

/** @param {Box} box @returns {Point} */
export function entryOf({ x, y, height }) {
  return { x, y: y + height / 2 };
}

/** It leaves and arrives going right. To an end that lies behind, it runs back between the two
 * cards, or else below both. @param {Point} from @param {Point} to @returns {Curve[]} */
export function reaching(from, to) {
  if (to.x >= from.x) return through([from, to]);
  const hasRoomBetween = Math.abs(to.y - from.y) > TURN.room;
  const y = hasRoomBetween ? (from.y + to.y) / 2 : Math.max(from.y, to.y) + TURN.below;
  const [start, end] = [
    { x: from.x, y },
    { x: to.x, y },
  ];
  /** @type {(a: Point, b: Point, reach: number) => Curve} */
  const turn = (a, b, reach) => [a, { x: a.x + reach, y: a.y }, { x: b.x + reach, y: b.y }, b];
  return [turn(from, start, TURN.reach), ...through([start, end]), turn(end, to, -TURN.reach)];
}

/** @param {Wire} wire @param {Box} from @param {Box} to @returns {Wire} */
function overTheTop(wire, from, to) {
  const y = Math.min(from.y, to.y) - LOOP.above;
  const rise = { x: from.x + from.width * (1 - LOOP.inset), y };
  const fall = { x: to.x + to.width * LOOP.inset, y };
  const bend = Math.sign(fall.x - rise.x) * Math.min(LOOP.bend, Math.abs(fall.x - rise.x) / 2);
  const [start, end] = [
    { x: rise.x + bend, y },
    { x: fall.x - bend, y },
  ];
  const curves = [
    around({ x: rise.x, y: from.y }, rise, start),
    ...through([start, end]),
    around(end, fall, { x: fall.x, y: to.y }),
  ];
  return { ...wire, curves, label: wire.label && { ...wire.label, ...between(start, end, 0.5) } };
}
