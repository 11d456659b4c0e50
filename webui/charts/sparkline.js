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
  const failures = sum(dead) ? `, ${plural(sum(dead), "dead letter")}` : "";
  const label = `${plural(sum(accepted), "packet")} in the last 15 minutes${failures}`;
  return h(
    "span.sparkline",
    { role: "img", "aria-label": label, title: label, class: { still: !sum(accepted) } },
    canvas(
      accepted.length,
      h("path.area", { d: areaPath(accepted, top) }),
      h("path.line", { d: linePath(accepted, top) }),
      h("path.line.dead", { d: linePath(aboveZero(dead), top) }),
    ),
  );
}
