// Columns of slots. A slot holds a node, or keeps room for an edge that passes its column.

/** @import { Edge, Model, Node } from "../model.js" */
/** @typedef {{ width: number, height: number }} Size */

const LANE_HEIGHT = 4;
const LABEL = { height: 14, letter: 7, padding: 18, widest: 124 };

export class Slot {
  /** @type {Slot[]} */
  before = [];
  /** @type {Slot[]} */
  after = [];
  /** In its column, from the top. */
  place = 0;
  /** Among slots that are otherwise alike, one from a later branch stands lower. */
  lean = 0;
  /** Of its middle. */
  y = 0;
  /** For a loop's lane, the slot that it runs above. @type {Slot | undefined} */
  over;

  /** @param {Column} column @param {number} height @param {boolean} [isNode] */
  constructor(column, height, isNode = false) {
    this.column = column;
    this.height = height;
    this.isNode = isNode;
    column.slots.push(this);
  }
}

/** @typedef {{ slots: Slot[], x: number, width: number, isForLabels: boolean }} Column */

/**
 * A column of labels follows each rank that a labelled edge leaves.
 * @param {Model["nodes"]} nodes
 * @param {Edge[]} edges all leading to a higher rank
 * @param {(id: string) => number} rankOf
 * @param {number} nodeWidth
 * @param {(node: Node) => number} heightOf
 */
export function slotted(nodes, edges, rankOf, nodeWidth, heightOf) {
  /** @type {Column[]} */
  const columns = [];
  /** @type {Record<string, Slot>} */
  const slots = Object.create(null);
  const byRank = Map.groupBy(nodes, ({ id }) => rankOf(id));
  const leaving = Map.groupBy(edges, ({ from }) => rankOf(from));
  for (let rank = 0; rank < byRank.size; rank++) {
    const column = { slots: [], x: 0, width: nodeWidth, isForLabels: false };
    for (const node of byRank.get(rank) ?? []) {
      slots[node.id] = new Slot(column, heightOf(node), true);
    }
    columns.push(column);
    const width = Math.max(0, ...(leaving.get(rank) ?? []).map(({ label }) => labelWidth(label)));
    if (width) columns.push({ slots: [], x: 0, width, isForLabels: true });
  }
  const chains = edges.map((edge) => {
    const [from, to] = [slots[edge.from], slots[edge.to]];
    const between = columns.slice(columns.indexOf(from.column) + 1, columns.indexOf(to.column));
    const lanes = between.map(
      (column, nth) => new Slot(column, edge.label && nth === 0 ? LABEL.height : LANE_HEIGHT),
    );
    const chain = linked([from, ...lanes, to]);
    chain[1].lean = leanOf(edge, nodes);
    return { edge, chain };
  });
  return { columns, slots, chains };
}

/**
 * Make room for a back edge just above all that lies between its ends.
 * @param {Column[]} columns @param {Slot} from @param {Slot} to
 * @returns {Slot[]} from right to left
 */
export function loopLanes(columns, from, to) {
  const [downstream, upstream] = [reachable(to, "after"), reachable(from, "before")];
  const isInside = (/** @type {Slot} */ slot) =>
    slot === from || slot === to || (downstream.has(slot) && upstream.has(slot));
  const ends = [from, to].map(({ column }) => columns.indexOf(column));
  const lanes = columns.slice(Math.min(...ends), Math.max(...ends) + 1).map((column) => {
    let place = Math.max(column.slots.findIndex(isInside), 0);
    while (column.slots[place - 1]?.over) place--;
    const lane = Object.assign(new Slot(column, LABEL.height), { over: column.slots[place] });
    column.slots.pop();
    column.slots.splice(place, 0, lane);
    return lane;
  });
  return ends[0] >= ends[1] ? lanes.reverse() : lanes;
}

/** An estimate, since a layout cannot measure text. @param {string | null} label */
export function labelWidth(label) {
  return label ? Math.min(label.length * LABEL.letter + LABEL.padding, LABEL.widest) : 0;
}

/** @param {Edge} edge @param {Node[]} nodes @returns {number} less than half a place */
function leanOf({ from, branch }, nodes) {
  const branches = branch && nodes.find(({ id }) => id === from)?.branches;
  return branches ? Math.max(branches.indexOf(branch), 0) / (2 * branches.length + 1) : 0;
}

/** @param {Slot[]} chain */
function linked(chain) {
  for (let nth = 1; nth < chain.length; nth++) {
    chain[nth - 1].after.push(chain[nth]);
    chain[nth].before.push(chain[nth - 1]);
  }
  return chain;
}

/** @param {Slot} start @param {"before" | "after"} side */
function reachable(start, side) {
  const found = new Set([start]);
  for (const slot of found) for (const next of slot[side]) found.add(next);
  return found;
}
