// Small things that stand about: trees, lamps, crates, signs and vehicles.

import { h } from "../../core/dom.js";
import { HEADINGS } from "../plan/projection.js";
import { box, disc, fill, oblong, onWall, oval, solid, stroke, tile, upright } from "./shapes.js";

/** @param {number} x @param {number} y @param {number} [r] @param {string} [paint] */
export function tree(x, y, r = 9, paint = "leaf") {
  return upright(
    [x, y],
    [
      fill("shadow", oval(3, 0, r, r / 2.4)),
      fill("trunk", oblong(0, 0, 2.6, r)),
      fill(paint, oval(0, -r * 1.6, r), "lit"),
      fill(paint, oval(-r * 0.2, -r * 1.8, r * 0.72)),
    ],
  );
}

/** @param {number} x @param {number} y @param {number} [r] */
export function fir(x, y, r = 8) {
  const half = (/** @type {number} */ s) =>
    `M0 ${-r * 3.4}L${s * 0.7} ${-r * 1.7}H${s * 0.4}L${s} -4L0 -2z`;
  return upright(
    [x, y],
    [
      fill("shadow", oval(3, -1, r, r / 2.4)),
      fill("fir", half(-r) + half(r)),
      fill("fir", half(r), "dim"),
    ],
  );
}

/** @param {number} x @param {number} y */
export function bush(x, y) {
  return upright(
    [x, y],
    [
      fill("leaf", oval(-3, -2, 5, 4) + oval(4, -1.5, 4.5, 3.5), "lit"),
      fill("leaf", oval(-1, -4.5, 4, 3.2)),
    ],
  );
}

/** @param {number} x @param {number} y */
export function lamp(x, y) {
  return upright(
    [x, y],
    [
      fill("glow", disc(0, 0, 14) + oval(0, -17, 7)),
      fill("glow", disc(0, 0, 8) + oval(0, -17, 4.5)),
      stroke("steel", "M0 0V-15", 1.3),
      fill("bulb", oval(0, -17, 2.4)),
    ],
  );
}

/** @param {number} x @param {number} y @param {number} [z] */
export function crate(x, y, z = 0) {
  return [box("timber", solid(x, y, 8, 8, 8, z)), fill("cream", tile(x, y, 8, 2, z + 8))];
}

/** On the left corner of a building's lot. @param {string} emoji */
export function sign(emoji) {
  return upright(
    [-31, 34],
    [
      fill("shadow", oval(2, 0, 6, 2.5)),
      stroke("steel", "M0 0V-14", 2),
      h("rect.plate", { x: -12.5, y: -37, width: 25, height: 25, rx: 7 }),
      h("text.picture", { y: -19 }, emoji),
    ],
  );
}

/** @param {number} heading */
export function van(heading) {
  const cargo = { paint: "van", from: -4, length: 15, width: 11, height: 12 };
  const cab = { paint: "van-cab", from: 7, length: 7, width: 11, height: 8, hasGlass: true };
  return vehicle(heading, 22, heading < 2 ? [cargo, cab] : [cab, cargo]);
}

/** @param {number} heading */
export function car(heading) {
  return vehicle(heading, 15, [
    { paint: "car", from: 0, length: 15, width: 7, height: 3.5 },
    { paint: "car", from: -1, length: 8, width: 7, height: 3.5, z: 5.5, hasGlass: true },
  ]);
}

/**
 * @param {number} heading @param {number} whole its length
 * @param {{ paint: string, from: number, length: number, width: number, height: number,
 *   z?: number, hasGlass?: boolean }[]} parts from the back of the picture
 */
function vehicle(heading, whole, parts) {
  const { x, y } = HEADINGS[heading];
  /** @type {(from: number, length: number, width: number, height: number, z: number) => import("./shapes.js").Solid} */
  const placed = (from, length, width, height, z) =>
    solid(x * from, y * from, x ? length : width, x ? width : length, height, z);
  const frame = placed(0, whole, parts[0].width, 0, 0);
  return [
    fill("beam", disc(x * whole, y * whole, 6)),
    fill("shadow", tile(1, 0, frame.w + 2, frame.d + 2)),
    parts.map(({ paint, from, length, width, height, z = 2, hasGlass }) => {
      const body = placed(from, length, width, height, z);
      const glass = (/** @type {number} */ wide) =>
        fill("tyre", oblong(0, Math.max(height - 4.5, 0.4), wide - 2, Math.min(height - 1.2, 3.5)));
      return [
        box(paint, body),
        hasGlass && [onWall(body, "left", glass(body.w)), onWall(body, "right", glass(body.d))],
      ];
    }),
    onWall(frame, x ? "left" : "right", [
      fill("tyre", oval(whole * 0.3, -2, whole / 9) + oval(-whole * 0.3, -2, whole / 9)),
    ]),
  ];
}
