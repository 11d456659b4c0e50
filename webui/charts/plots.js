// What the three charts of a pipeline show of its series.

import { count, duration, roughly } from "../core/wording.js";
import { countMarks, durationMarks } from "./axes.js";
import { sum } from "./shapes.js";

/** @import { Line, Plot } from "./chart.js" */

const COUNTED = { exact: count, short: roughly, marks: countMarks };

/** @param {import("../core/api.js").Got<"/pipelines/{name}/series">} series @returns {Plot[]} */
export function plotsOf(series) {
  const { backlog, p50_ms: p50, p95_ms: p95 } = series;
  return [
    {
      ...COUNTED,
      title: "Throughput",
      caption: `totals, charted per ${duration(series.step_ms)}`,
      silence: "No packets in this time",
      addsUp: true,
      lines: [
        total("Accepted", 1, "filled", series.accepted),
        total("Delivered", 2, "rare", series.delivered),
        total("Dead-lettered", 4, "rare", series.dead_lettered),
      ],
    },
    {
      ...COUNTED,
      title: "Backlog",
      caption: `peak of ${count(Math.max(...backlog))}`,
      silence: "Nothing had to wait",
      lines: [
        {
          label: "Most pending",
          hue: 5,
          look: "filled",
          values: backlog,
          overall: ["Pending now", series.pending],
        },
      ],
    },
    {
      title: "Latency",
      caption: "from arrival to delivery",
      silence: "No deliveries to time",
      exact: duration,
      short: duration,
      marks: durationMarks,
      lines: [latest("p50", 1, p50), latest("p95", 3, p95)],
    },
  ];
}

/** @param {string} label @param {number} hue @param {Line["look"]} look @param {number[]} values
 * @returns {Line} */
function total(label, hue, look, values) {
  return { label, hue, look, values, overall: [label, sum(values)] };
}

/** @param {string} label @param {number} hue @param {(number | null)[]} values @returns {Line} */
function latest(label, hue, values) {
  const last = values.findLast((value) => value !== null) ?? null;
  return { label, hue, values, overall: [`Latest ${label}`, last] };
}
