// The tabs of a pipeline's page. Each is handed `name`, `pipeline`, `params` and `query`.

/** @typedef {import("../../core/api.js").Shapes["InFull"]} Pipeline */
/**
 * @typedef {object} Tab
 * @property {string} id as in the address
 * @property {string} label
 * @property {string} tag
 * @property {() => Promise<unknown>} load
 * @property {(pipeline: Pipeline) => number} [attention] how many things there wait for a person
 * @property {import("../../parts/text.js").Tone} [tone] of that count
 */

/** @type {Tab[]} */
export const TABS = [
  {
    id: "overview",
    label: "Overview",
    tag: "pipo-overview",
    load: () => import("./overview/overview.js"),
  },
  {
    id: "packets",
    label: "Packets",
    tag: "pipo-packets",
    load: () => import("./packets/packets.js"),
    tone: "warn",
    attention: ({ stats }) => (stats ? stats.blocked + stats.escalated : 0),
  },
  {
    id: "dlq",
    label: "Dead letters",
    tag: "pipo-dlq",
    load: () => import("./dlq/dlq.js"),
    tone: "bad",
    attention: ({ stats }) => stats?.dead_lettered ?? 0,
  },
  { id: "logs", label: "Logs", tag: "pipo-logs", load: () => import("./logs/logs.js") },
  {
    id: "versions",
    label: "Versions",
    tag: "pipo-versions",
    load: () => import("./versions/versions.js"),
  },
  { id: "feed", label: "Agent feed", tag: "pipo-feed", load: () => import("./feed/feed.js") },
];
