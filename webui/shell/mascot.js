// Pipo, awake or asleep. It is drawn in place, since a sleeping engine serves no picture.

import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";

useStyles(import.meta.url);

/** @param {"awake" | "busy" | "asleep"} mood */
export function mascot(mood) {
  const isAsleep = mood === "asleep";
  const face = isAsleep
    ? [h("path.line", { d: "M21 39q4 3.5 8 0M35 39q4 3.5 8 0" }), dot(32, 49, 2)]
    : [dot(25, 39, 3.2), dot(39, 39, 3.2), h("path.line", { d: "M27 47.5q5 4.5 10 0" })];
  return h(
    "svg.mascot",
    { class: mood, viewBox: "0 -6 64 70", "aria-hidden": true },
    h("ellipse.shade", { cx: 32, cy: 61, rx: 22, ry: 3 }),
    h(
      "g",
      null,
      h("path.pipe", { d: "M13 22h38v24a14 14 0 0 1-14 14H27a14 14 0 0 1-14-14z" }),
      h("rect.rim", { x: 7, y: 14, width: 50, height: 13, rx: 6 }),
      face,
    ),
    isAsleep
      ? ["M40 6h4l-4 5h4", "M48 0h5l-5 6h5", "M57 -7h6l-6 8h6"].map((d) => h("path.snore", { d }))
      : h("rect.packet", { x: 25, y: 1, width: 14, height: 11, rx: 3 }),
  );
}

/** @param {number} cx @param {number} cy @param {number} r */
function dot(cx, cy, r) {
  return h("circle", { cx, cy, r });
}
