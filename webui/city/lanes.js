// The data lanes, drawn with their colours and arrows.

import { h } from "../core/dom.js";
import { nameOfEdge } from "../graph/stage.js";
import { through } from "./art/shapes.js";
import { HEADINGS, headingOf, seen } from "./plan/projection.js";
import { apart, partWay, stopsOn } from "./plan/ways.js";

/** @import { Point } from "../graph/camera.js" */
/** @import { Block } from "../graph/stage.js" */
/** @import { Lane } from "./plan/lanes.js" */

const BRANCH_COLOURS = 8;
const BEND = 9;
const ARROW_EVERY = 56;

/** No two branches of a route have the same. They go by name, since the overview does not know
 * their order. @param {Block} block @param {string | null} [branch] */
export function colourOf({ branches = [] }, branch) {
  const nth = branch ? branches.toSorted().indexOf(branch) : -1;
  if (nth < 0) return "var(--city-lane)";
  const colour = `var(--city-branch-${(nth % BRANCH_COLOURS) + 1})`;
  const round = Math.floor(nth / BRANCH_COLOURS);
  return round ? `oklch(from ${colour} l c calc(h + ${round * 17}))` : colour;
}

/** @param {Lane} lane */
export function outlineOf({ corners, width }) {
  const { x, y } = stopsOn(corners, 3)[1];
  return { line: rounded(corners), arrows: arrows(corners, width), middle: seen(x, y) };
}

/**
 * A pointer holds it anywhere, and the keyboard at its middle.
 * @param {Lane} lane
 * @param {ReturnType<typeof outlineOf>} outline
 * @param {{ colour: string, isEditable: boolean, look: Record<string, boolean> }} about
 */
export function laneOf({ edge, width }, { line, arrows, middle }, { colour, isEditable, look }) {
  const name = nameOfEdge(edge);
  const props = {
    key: edge.id,
    class: look,
    style: { color: edge.isLoop ? "var(--city-loop)" : colour, "--width": `${width}px` },
    "data-edge": isEditable && edge.id,
  };
  const knob = {
    role: "button",
    tabindex: 0,
    "aria-label": name,
    cx: middle.x,
    cy: middle.y,
    r: 4,
  };
  return h("g.lane", props, [
    h("title", null, edge.isLoop ? `${name}, ${edge.label}` : name),
    ["halo", "casing", "paint"].map((layer) => h("path", { class: layer, d: line })),
    h("path.arrows", { d: arrows }),
    isEditable && h("circle.hold", { ...knob, "aria-current": look.chosen ? "true" : null }),
  ]);
}

/** @param {Point[]} corners */
function rounded(corners) {
  const at = (/** @type {Point} */ { x, y }) => through([x, y]).slice(1);
  const bends = corners.slice(1, -1).map((corner, nth) => {
    const [before, after] = [corners[nth], corners[nth + 2]].map((other) =>
      partWay(corner, other, Math.min(BEND / apart(corner, other), 0.5)),
    );
    return `L${at(before)}Q${at(corner)} ${at(after)}`;
  });
  return `M${at(corners[0])}${bends.join("")}L${at(corners[corners.length - 1])}`;
}

/** Heads that lie on the ground, away from the bends. @param {Point[]} corners @param {number} width */
function arrows(corners, width) {
  const size = Math.max(width * 0.42, 2);
  return corners
    .slice(1)
    .flatMap((to, nth) => {
      const from = corners[nth];
      const count = Math.round(apart(from, to) / ARROW_EVERY);
      const ahead = HEADINGS[headingOf(from, to)];
      return Array.from({ length: count }, (_, each) => {
        const { x, y } = partWay(from, to, (each + 0.5) / count);
        const point = (/** @type {number} */ on, /** @type {number} */ aside) => [
          x + (ahead.x * on + ahead.y * aside) * size,
          y + (ahead.y * on + ahead.x * aside) * size,
        ];
        return `${through(point(1.5, 0), point(-1.2, 1), point(-0.5, 0), point(-1.2, -1))}z`;
      });
    })
    .join("");
}
