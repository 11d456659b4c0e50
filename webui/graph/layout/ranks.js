// How many steps from the left each node stands, and which edges lead back.

/** @import { Edge, Model } from "../model.js" */

/** In a draft, an edge that is no loop may close a cycle too. @param {Model} model */
export function ranked({ nodes, edges }) {
  const entering = Map.groupBy(edges, ({ to }) => to);
  const back = new Set(edges.filter(({ isLoop }) => isLoop));
  /** @type {Map<string, number>} */
  const ranks = new Map();
  const open = new Set();

  /** @param {string} id @returns {number} */
  function rankOf(id) {
    let rank = ranks.get(id);
    if (rank !== undefined) return rank;
    rank = 0;
    open.add(id);
    for (const edge of entering.get(id) ?? []) {
      if (open.has(edge.from)) back.add(edge);
      if (!back.has(edge)) rank = Math.max(rank, rankOf(edge.from) + 1);
    }
    open.delete(id);
    ranks.set(id, rank);
    return rank;
  }

  for (const { id } of nodes) rankOf(id);
  return { rankOf, forward: edges.filter((edge) => !back.has(edge)), back: [...back] };
}
