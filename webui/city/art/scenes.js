// What stands on a lot that holds no step. All is small and pale beside the buildings.

import { bush, fir, lamp, tree } from "./props.js";
import {
  box,
  disc,
  fill,
  parapet,
  roof,
  shadow,
  solid,
  stroke,
  through,
  tile,
  windows,
} from "./shapes.js";

/** @import { Content } from "../../core/dom.js" */
/** @import { Use } from "../plan/scenery.js" */

const ROOFS = ["tile", "shingle", "thatch"];
const LAMP_SHARE = 0.55;

/** @type {Record<Use, (luck: number) => Content>} */
const SCENES = {
  houses: (luck) => [
    house(-14, 15, luck),
    tree(-18, -18, 8),
    house(15, -14, 1 - luck),
    bush(20, 18),
  ],
  cottage: (luck) => [
    fill("kerb", tile(0, 22, 6, 30)),
    luck < 0.5 ? fir(22, -20) : tree(20, -22, 9, "blossom"),
    house(0, -2, luck),
    tree(-24, 18, 7),
  ],
  flats: (luck) => {
    const block = solid(0, 2, 30, 24, luck < 0.5 ? 24 : 32);
    const sills = luck < 0.5 ? [5, 15] : [5, 14, 23];
    return [
      shadow(block),
      tree(24, -22, 8),
      box("plaster", block),
      windows(block, "left", 3, sills, 5),
      windows(block, "right", 2, sills, 5),
      parapet(pick(ROOFS, luck * 7), block),
      bush(-16, 26),
    ];
  },
  wood: (luck) => [
    luck < 0.6 ? [fir(-12, -14, 9), fir(14, -20)] : [tree(-12, -14, 10), tree(16, -18, 8)],
    tree(-18, 16, 9, luck > 0.8 ? "blossom" : "leaf"),
    luck < 0.3 ? fir(14, 10, 9) : tree(14, 12, 10),
  ],
  garden: (luck) => [
    fill("kerb", tile(0, 0, 74, 6) + tile(0, 0, 6, 74)),
    fill("kerb", disc(0, 0, 13)),
    fill(luck < 0.5 ? "pond" : "blossom", disc(0, 0, 8)),
    bush(-20, 20),
    bush(20, -20),
  ],
  pond: (luck) => [
    fill("kerb", disc(-4, 3, 22) + disc(10, -9, 16)),
    fill("pond", disc(-4, 3, 19.5) + disc(10, -9, 13.5)),
    stroke("rib", "M-16 1h9M6 -4h7", 1),
    luck < 0.5 ? bush(-22, 26) : bush(26, 14),
  ],
  field: (luck) => {
    const rows = [-20, -10, 0, 10, 20].map((y) => through([-24, y], [24, y])).join("");
    return [fill("soil", tile(0, 0, 58)), stroke(luck < 0.5 ? "leaf" : "thatch", rows, 3.4)];
  },
  orchard: (luck) => {
    const paint = luck < 0.35 ? "blossom" : "leaf";
    return [tree(-6, -8, 6, paint), tree(-14, 20, 6), tree(20, -12, 6), tree(14, 14, 6, paint)];
  },
  court: () => [
    fill("clay", tile(0, 0, 58, 40)),
    stroke("rib", tile(0, 0, 50, 32) + through([0, -16], [0, 16]) + disc(0, 0, 6), 1),
  ],
  lawn: (luck) => [
    bush(-20 + luck * 14, 16),
    fill(
      "blossom",
      disc(12, -8, 1.6) + disc(18, -14, 1.6) + disc(20, -4, 1.6) + disc(-8, -14, 1.6),
    ),
    luck < 0.6 && tree(14, 14, 6.5),
  ],
};

/** @param {Use} use @param {number} luck */
export function scene(use, luck) {
  return [SCENES[use](luck), (luck * 13) % 1 < LAMP_SHARE && lamp(37, 30)];
}

/** @param {number} x @param {number} y @param {number} luck */
function house(x, y, luck) {
  const body = solid(x, y, 22, 18, 12);
  return [
    shadow(body),
    box("plaster", body),
    windows(body, "left", 2, [3], 5),
    roof(pick(ROOFS, luck), "plaster", body, 9),
    windows(body, "right", 1, [3], 6),
  ];
}

/** @param {string[]} choices @param {number} luck */
function pick(choices, luck) {
  return choices[Math.floor(luck * choices.length) % choices.length];
}
