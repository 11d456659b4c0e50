// The part of a town that stands still and carries no data: its land, roads and scenery.

import { h } from "../../core/dom.js";
import { beside, CELL, HEADINGS, keyOf, LOT, ROAD } from "../plan/projection.js";
import { luckAt } from "../plan/scenery.js";
import { scene } from "./scenes.js";
import { fill, stroke, through, tile, upright } from "./shapes.js";

/** @import { Sketch } from "../../core/dom.js" */
/** @import { Town } from "../plan/town.js" */

const CLIFF = 15;
const SHORE = 2 * CELL + ROAD + 22;

/** Each paint is one path for the whole town. @param {Town} town */
export function ground({ land, lots }) {
  const onGround = (/** @type {{ x: number, y: number }} */ { x, y }) => [x * CELL, y * CELL];
  const [all, built] = [land.map(onGround), [...lots.values()].map(onGround)];
  const tiles = (/** @type {number} */ side, z = 0, middles = all) =>
    middles.map(([x, y]) => tile(x, y, side, side, z)).join("");
  const [edge, dash] = [SHORE / 2, LOT / 2 - 6];
  const isLand = new Set(land.map(keyOf));
  const cliff = (/** @type {number} */ heading) => {
    const [out, along] = [HEADINGS[heading], HEADINGS[1 - heading]];
    const faces = land.map((lot) => {
      const has = (/** @type {number} */ side) =>
        isLand.has(keyOf(beside(lot, 2 * (out.x + side * along.x), 2 * (out.y + side * along.y))));
      if (has(0)) return "";
      const [x, y] = onGround(lot);
      const [a, b] = [-1, 1].map((side) => {
        const far = side * (has(side) ? 2 * CELL - edge : edge);
        return [x + out.x * edge + along.x * far, y + out.y * edge + along.y * far];
      });
      return `${through(a, b, [...b, -CLIFF], [...a, -CLIFF])}z`;
    });
    return faces.join("");
  };
  const markings = all.flatMap(([x, y]) => [
    through([x + CELL, y - dash], [x + CELL, y + dash]),
    through([x - dash, y + CELL], [x + dash, y + CELL]),
  ]);
  const lush = land.filter((lot) => luckAt(lot, 7) < 0.4).map(onGround);
  return [
    fill("shallows", tiles(SHORE + 30, -CLIFF)),
    fill("earth", cliff(1)),
    fill("earth", cliff(0), "dim"),
    fill("grass", tiles(SHORE)),
    fill("road", tiles(2 * CELL + ROAD)),
    h("g.dashed", null, stroke("marking", markings.join(""), 1.2)),
    fill("kerb", tiles(LOT, -2), "dim"),
    fill("kerb", tiles(LOT)),
    fill("grass", tiles(LOT - 9)),
    fill("lush", tiles(LOT - 9, 0, lush)),
    fill("paving", tiles(LOT - 5, 0, built)),
  ];
}

/** A scene that was drawn before is handed back as it was, and so costs nothing.
 * @param {Town} town @param {Map<string, Sketch>} before */
export function scenesOf({ scenery }, before) {
  return new Map(
    scenery.map(({ lot, use, luck }) => {
      const key = `${keyOf(lot)} ${use}`;
      const drawn = () => h("g", { key }, upright([lot.x * CELL, lot.y * CELL], scene(use, luck)));
      return [key, before.get(key) ?? drawn()];
    }),
  );
}
