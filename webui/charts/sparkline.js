// A pipeline's last minutes at the size of a word.

import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";
import { plural } from "../core/wording.js";
import { aboveZero, areaPath, canvas, linePath, sum } from "./shapes.js";

useStyles(import.meta.url);

/** @param {{ accepted: number[], dead_lettered: number[] }} [line] */
export function sparkline(line) {
  if (!line) return h("span.sparkline");
  const { accepted, dead_lettered: dead } = line;
  const top = Math.max(1, ...accepted, ...dead);
  // The last step is not over, and would look like a drop until it has caught up.
  const [before, last] = accepted.slice(-2);
  const from = last >= before ? 1 : 0;
  const cut = (/** @type {number[]} */ values) => values.slice(from, values.length - 1 + from);
  const failures = sum(dead) ? `, ${plural(sum(dead), "dead letter")}` : "";
  const label = `${plural(sum(accepted), "packet")} in the last 15 minutes${failures}`;
  return h(
    "span.sparkline",
    { role: "img", "aria-label": label, title: label, class: { still: !sum(accepted) } },
    canvas(
      accepted.length - 1,
      h("path.area", { d: areaPath(cut(accepted), top) }),
      h("path.line", { d: linePath(cut(accepted), top) }),
      h("path.line.dead", { d: linePath(aboveZero(cut(dead)), top) }),
    ),
  );
}
