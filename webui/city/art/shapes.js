// What everything in the town is built from. A paint is the name of a colour in tokens.css, and
// measures are on the ground, from the middle of a lot. What is drawn later stands in front.

import { h } from "../../core/dom.js";
import { seen } from "../plan/projection.js";

/** @import { Content } from "../../core/dom.js" */
/** @typedef {{ x: number, y: number, z: number, w: number, d: number, h: number }} Solid */
/** @typedef {"left" | "right"} Side */

/** @param {number} x of its middle @param {number} y @param {number} w along x
 * @param {number} d along y @param {number} h @param {number} [z] @returns {Solid} */
export function solid(x, y, w, d, h, z = 0) {
  return { x, y, z, w, d, h };
}

/** Path data through points, each x, y and perhaps z. @param {number[][]} points */
export function through(...points) {
  const pairs = points.map(([x, y, z]) => seen(x, y, z));
  return `M${pairs.map(({ x, y }) => `${+x.toFixed(1)} ${+y.toFixed(1)}`).join(" ")}`;
}

/** @param {string} paint @param {string} d @param {string} [light] the class that shades it */
export function fill(paint, d, light) {
  return h("path", { d, class: light, style: { color: `var(--city-${paint})` } });
}

/** @param {string} paint @param {string} d @param {number} [width] */
export function stroke(paint, d, width = 1.5) {
  return h("path.drawn", { d, "stroke-width": width, style: { color: `var(--city-${paint})` } });
}

/** What is drawn flat, as on paper, at a point.
 * @param {number[]} point @param {...Content} content */
export function upright([x, y, z], ...content) {
  const at = seen(x, y, z);
  return h("g", { transform: `translate(${at.x} ${at.y})` }, content);
}

/** What is drawn flat on a wall, from the middle of its foot.
 * @param {Solid} body @param {Side} side @param {...Content} content */
export function onWall({ x, y, z, w, d }, side, ...content) {
  const [at, slope] =
    side === "left" ? [seen(x, y + d / 2, z), 0.5] : [seen(x + w / 2, y, z), -0.5];
  return h("g", { transform: `matrix(1 ${slope} 0 1 ${at.x} ${at.y})` }, content);
}

/** @param {number} x @param {number} y @param {number} rx @param {number} [ry] */
export function oval(x, y, rx, ry = rx) {
  return `M${x - rx} ${y}a${rx} ${ry} 0 1 0 ${2 * rx} 0a${rx} ${ry} 0 1 0 ${-2 * rx} 0z`;
}

/** @param {number} x of its middle @param {number} foot above the ground
 * @param {number} w @param {number} h */
export function oblong(x, foot, w, h) {
  return `M${x - w / 2} ${-foot}h${w}v${-h}h${-w}z`;
}

/** A circle that lies flat. @param {number} x @param {number} y @param {number} r */
export function disc(x, y, r, z = 0) {
  const at = seen(x, y, z);
  return oval(at.x, at.y, Math.round(r * 14) / 10, Math.round(r * 7) / 10);
}

/** A rectangle that lies flat. @param {number} x @param {number} y @param {number} w @param {number} d */
export function tile(x, y, w, d = w, z = 0) {
  const [a, b, c, e] = [x - w / 2, y - d / 2, x + w / 2, y + d / 2];
  return `${through([a, b, z], [c, b, z], [c, e, z], [a, e, z])}z`;
}

/** @param {string} paint @param {Solid} body @param {string} [lid] the paint of its top */
export function box(paint, { x, y, z, w, d, h }, lid = paint) {
  const [a, b, c, e, top] = [x - w / 2, y - d / 2, x + w / 2, y + d / 2, z + h];
  return [
    fill(
      paint,
      through([a, e, z], [c, e, z], [c, b, z], [c, b, top], [a, b, top], [a, e, top]),
      "dim",
    ),
    fill(paint, through([a, e, z], [c, e, z], [c, e, top], [a, e, top]), "lit"),
    fill(lid, tile(x, y, w, d, top)),
  ];
}

/** The sun is on the left. @param {Solid} body */
export function shadow({ x, y, w, d, h }) {
  const long = Math.min(h * 0.4, 12);
  return fill("shadow", tile(x + long / 2, y, w + long + 2, d + 2));
}

/** A pitched roof, with its gable on the right wall.
 * @param {string} paint @param {string} wall @param {Solid} body @param {number} rise */
export function roof(paint, wall, { x, y, z, w, d, h }, rise) {
  const [a, c, eaves, ridge] = [x - w / 2 - 2, x + w / 2 + 2, z + h - 1.5, z + h + rise];
  const [back, front, end] = [y - d / 2 - 2, y + d / 2 + 2, x + w / 2];
  const slope = (/** @type {number} */ edge) =>
    through([a, edge, eaves], [c, edge, eaves], [c, y, ridge], [a, y, ridge]);
  return [
    fill(paint, slope(back), "dim"),
    fill(wall, through([end, back + 2, eaves], [end, front - 2, eaves], [end, y, ridge]), "dim"),
    fill(paint, slope(front)),
    stroke(paint, through([c, front, eaves], [c, y, ridge], [c, back, eaves]), 2),
  ];
}

/** A flat roof with a rim. @param {string} paint @param {Solid} body */
export function parapet(paint, { x, y, z, w, d, h }) {
  return [
    box(paint, solid(x, y, w + 3, d + 3, 3, z + h)),
    fill(paint, tile(x, y, w - 3, d - 3, z + h + 3), "lit"),
  ];
}

/** It is `w` across at its foot and `d` at its top, so it may be a cone.
 * @param {string} paint @param {Solid} body @param {string | null} [lid] */
export function cylinder(paint, { x, y, z, w, d, h }, lid = paint) {
  const [r, s] = [w * 0.7, d * 0.7];
  const [foot, top] = [`A${r} ${r / 2} 0 0 0`, `A${s} ${s / 2} 0 0 1`];
  const rest = `${foot} ${r} 0L${s} ${-h}${top}`;
  return upright(
    [x, y, z],
    [
      fill(paint, `M${-r} 0${rest} ${-s} ${-h}z`, "lit"),
      fill(paint, `M${r * 0.28} ${r * 0.48}${rest} ${s * 0.28} ${s * 0.48 - h}z`, "dim"),
      lid && fill(lid, oval(0, -h, s, s / 2)),
    ],
  );
}

/** @param {string} paint @param {Solid} body `w` across */
export function dome(paint, { x, y, z, w, h }) {
  const r = w * 0.7;
  const [front, down] = [`A${r} ${r / 2} 0 0 0 ${r} 0A${r} ${h} 0 0 0`, r * 0.42];
  return upright(
    [x, y, z],
    [
      fill(paint, `M${-r} 0${front} ${-r} 0z`),
      fill(
        paint,
        `M${r * 0.54} ${down}${front} 0 ${-h}A${r * 0.56} ${h + down} 0 0 1 ${r * 0.54} ${down}z`,
        "lit",
      ),
    ],
  );
}

/** Rows of windows. At night, not all are lit.
 * @param {Solid} body @param {Side} side @param {number} columns @param {number[]} sills heights */
export function windows(body, side, columns, sills, height = 7) {
  const pitch = ((side === "left" ? body.w : body.d) - 4) / columns;
  const panes = sills.flatMap((sill) =>
    Array.from({ length: columns }, (_, nth) =>
      oblong((nth - (columns - 1) / 2) * pitch, sill, Math.min(pitch * 0.62, 8), height),
    ),
  );
  const isDark = (/** @type {number} */ nth) => nth % 5 === (side === "left" ? 4 : 2);
  return onWall(body, side, [
    fill("window", panes.filter((_, nth) => !isDark(nth)).join("")),
    panes.length > 2 && fill("unlit", panes.filter((_, nth) => isDark(nth)).join("")),
  ]);
}

/** @param {Solid} body @param {Side} side @param {number} [w] @param {number} [height] */
export function door(body, side, w = 11, height = 13) {
  return onWall(body, side, [
    fill("white", oblong(0, 0, w + 3, height + 1.5)),
    fill("doorway", oblong(0, 0, w, height)),
  ]);
}
