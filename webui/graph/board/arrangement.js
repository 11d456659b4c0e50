// Where the cards stand once some have been moved by hand. Pure.

/** @import { Box, Layout } from "../layout/layout.js" */
/** @import { Places } from "../places.js" */

const GAP = { x: 56, y: 30 };

/**
 * A step without a place goes beside what feeds it, and what follows it makes room.
 * @param {Layout} layout the tidy one @param {Places} places @returns {Map<string, Box>}
 */
export function arranged({ boxes, wires }, places) {
  if (!boxes.some(({ node }) => places.has(node.id))) return byId(boxes);
  const moved = boxes.filter(({ node }) => places.has(node.id));
  const placed = byId(moved.map((box) => ({ ...box, ...places.get(box.node.id) })));
  const edges = wires.filter(({ isBack }) => !isBack).map(({ edge }) => edge);
  const [leaving, entering] = [
    Map.groupBy(edges, ({ from }) => from),
    Map.groupBy(edges, ({ to }) => to),
  ];
  const among = (/** @type {Iterable<string>} */ ids) =>
    [...ids].flatMap((id) => placed.get(id) ?? []);

  for (const box of boxes.filter(({ node }) => !places.has(node.id))) {
    const { id } = box.node;
    const later = new Set([id]);
    for (const each of later) for (const { to } of leaving.get(each) ?? []) later.add(to);
    const parents = among((entering.get(id) ?? []).map(({ from }) => from));
    const children = among((leaving.get(id) ?? []).map(({ to }) => to));
    const fresh = { ...box, ...beside(box, parents, children) };
    const short = Math.max(0, ...children.map(({ x }) => fresh.x + fresh.width + GAP.x - x));
    for (const follower of among(later)) follower.x += short;
    placed.set(id, clearOf([...placed.values()], fresh));
  }
  return byId(among(boxes.map(({ node }) => node.id)));
}

/** @param {Box} box @param {Box[]} parents @param {Box[]} children */
function beside(box, parents, children) {
  const [parent] = parents.toSorted((a, b) => b.x - a.x);
  const [child] = children.toSorted((a, b) => a.x - b.x);
  const level = (/** @type {Box} */ other) => other.y + (other.height - box.height) / 2;
  if (parent) return { x: parent.x + parent.width + GAP.x, y: level(parent) };
  return child ? { x: child.x - box.width - GAP.x, y: level(child) } : {};
}

/** Moved down until it covers no other. @param {Box[]} others @param {Box} box */
function clearOf(others, box) {
  const inLine = others.filter(({ x }) => Math.abs(x - box.x) < box.width + GAP.x / 2);
  let { y } = box;
  for (const other of inLine.sort((a, b) => a.y - b.y)) {
    const below = other.y + other.height + GAP.y;
    if (y < below && other.y < y + box.height + GAP.y) y = below;
  }
  return { ...box, y };
}

/** @param {Box[]} boxes */
function byId(boxes) {
  return new Map(boxes.map((box) => [box.node.id, box]));
}
