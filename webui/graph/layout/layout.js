// Where each node, edge and label of a model goes, in layers from left to right. Pure.

import { labelWidth, loopLanes, slotted } from "./columns.js";
import { around, between, through } from "./curves.js";
import { level } from "./heights.js";
import { untangle } from "./order.js";
import { ranked } from "./ranks.js";

/** @import { Edge, Model, Node } from "../model.js" */
/** @import { Column, Size, Slot } from "./columns.js" */
/** @import { Curve, Point } from "./curves.js" */
/** @typedef {Point & Size & { node: Node, rank: number }} Box its top left corner */
/**
 * @typedef {object} Wire
 * @property {Edge} edge
 * @property {number} rank of the node that it leaves
 * @property {boolean} isBack whether it goes over the top, and enters from above
 * @property {Curve[]} curves
 * @property {(Point & { width: number }) | null} label its middle, and the room it has
 */
/** @typedef {Size & { boxes: Box[], wires: Wire[] }} Layout */

const GAP = { least: 56, most: 120, perRise: 0.22, afterLabels: 28 };
const LOOP = { inset: 0.25, bend: 20 };

/** Boxes come in reading order. @param {Model} model @param {Size} size of a node
 * @param {(node: Node) => number} [heightOf] if some are taller @returns {Layout} */
export function layoutOf(model, size, heightOf = () => size.height) {
  const { rankOf, forward, back } = ranked(model);
  const { columns, slots, chains } = slotted(model.nodes, forward, rankOf, size.width, heightOf);
  untangle(columns);
  const span = (/** @type {Edge} */ { from, to }) => rankOf(from) - rankOf(to);
  back.sort((a, b) => span(a) - span(b));
  const loops = back.map(({ from, to }) => loopLanes(columns, slots[from], slots[to]));
  level(columns, loops);
  const extent = { width: spread(columns), height: dropToZero(columns) };
  const boxes = model.nodes.map((node) => {
    const { column, y, height } = slots[node.id];
    return { node, rank: rankOf(node.id), x: column.x, y: y - height / 2, ...size, height };
  });
  const wires = [
    ...chains.map(({ edge, chain }) => forwardWire(edge, chain)),
    ...back.map((edge, nth) => backWire(edge, slots[edge.from], loops[nth], slots[edge.to])),
  ];
  return {
    ...extent,
    boxes: boxes.sort((a, b) => a.x - b.x || a.y - b.y),
    wires: wires.map((wire) => ({ ...wire, rank: rankOf(wire.edge.from) })),
  };
}

/** A gap grows with the steepest edge in it. @param {Column[]} columns @returns {number} the width */
function spread(columns) {
  let x = 0;
  columns.forEach((column, nth) => {
    const rises = column.slots.flatMap(({ before, y }) => before.map((s) => Math.abs(s.y - y)));
    const isBesideLabels = column.isForLabels || columns[nth - 1]?.isForLabels;
    const least = isBesideLabels ? GAP.afterLabels : GAP.least;
    if (nth) x += Math.round(Math.min(least + Math.max(0, ...rises) * GAP.perRise, GAP.most));
    column.x = x;
    x += column.width;
  });
  return x;
}

/** @param {Column[]} columns @returns {number} the height */
function dropToZero(columns) {
  const slots = columns.flatMap((column) => column.slots);
  const top = slots.reduce((least, { y, height }) => Math.min(least, y - height / 2), Infinity);
  for (const slot of slots) slot.y = Math.round(slot.y - top);
  return slots.reduce((most, { y, height }) => Math.max(most, y + height / 2), 0);
}

/** @param {Edge} edge @param {Slot[]} chain */
function forwardWire(edge, chain) {
  const points = chain.flatMap((slot) => [across(slot, 0), across(slot, 1)]).slice(1, -1);
  const label = labelAt(edge, across(chain[1], 0.5));
  return { edge, isBack: false, curves: through(points), label };
}

/** @param {Edge} edge @param {Slot} from @param {Slot[]} lanes @param {Slot} to */
function backWire(edge, from, lanes, to) {
  const points = lanes.flatMap((lane) => [across(lane, 1), across(lane, 0)]);
  const [rise, fall] = [across(from, 1 - LOOP.inset), across(to, LOOP.inset)];
  const [first, last] = [lanes[0], lanes[lanes.length - 1]];
  const start = { x: rise.x - LOOP.bend, y: first.y };
  const end = { x: fall.x + LOOP.bend, y: last.y };
  const curves = [
    around({ x: rise.x, y: from.y - from.height / 2 }, { x: rise.x, y: first.y }, start),
    ...through([start, ...points.slice(1, -1), end]),
    around(end, { x: fall.x, y: last.y }, { x: fall.x, y: to.y - to.height / 2 }),
  ];
  const isLevel = lanes.every(({ y }) => y === first.y);
  const middle = isLevel ? between(start, end, 0.5) : across(first, LOOP.inset);
  return { edge, isBack: true, curves, label: labelAt(edge, middle) };
}

/** @param {Edge} edge @param {Point} middle */
function labelAt({ label }, middle) {
  return label ? { ...middle, width: labelWidth(label) } : null;
}

/** @param {Slot} slot @param {number} share of its column's width */
function across({ column, y }, share) {
  return { x: column.x + column.width * share, y };
}
