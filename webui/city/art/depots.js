// The output's building, whose look follows where packets go.

import { crate } from "./props.js";
import {
  box,
  cylinder,
  dome,
  door,
  fill,
  oblong,
  onWall,
  oval,
  parapet,
  roof,
  shadow,
  solid,
  stroke,
  through,
  windows,
} from "./shapes.js";

const DEPOTS = new Map(
  Object.entries({
    email: postOffice,
    http: freightYard,
    pipeline: pumpHouse,
    postgres: silos,
    sqlite: silos,
    stdout: billboard,
    telegram: postOffice,
  }),
);

/** @param {string | null} uses */
export function depotFor(uses) {
  return (DEPOTS.get(uses ?? "") ?? warehouse)();
}

function warehouse() {
  const hall = solid(0, -3, 58, 58, 28);
  const seams = [-21, -11, -1, 9, 19].map((x) => through([x, 28, 26.5], [x, -3, 42])).join("");
  const parts = [
    shadow(hall),
    box("cream", hall),
    roof("green", "cream", hall, 14),
    stroke("shadow", seams, 1.2),
    door(hall, "left", 26, 19),
    onWall(hall, "left", fill("green", oblong(0, 13, 26, 6), "lit")),
    windows(hall, "right", 5, [17], 6),
    onWall(hall, "right", fill("window", oval(0, -32, 3.5))),
    [crate(35, -2), crate(35, 7), crate(35, 2, 8), crate(35, 20), crate(24, 34)],
  ];
  return { name: "warehouse", height: 70, parts };
}

function silos() {
  const office = solid(0, 18, 36, 18, 17);
  const silo = (/** @type {number} */ x, /** @type {number} */ y, /** @type {number} */ rings) => [
    Array.from({ length: rings }, (_, nth) => [
      cylinder("white", solid(x, y, 27, 27, 12, nth * 14), null),
      cylinder("green", solid(x, y, 27, 27, 2, nth * 14 + 12), null),
    ]),
    dome("green", solid(x, y, 27, 27, 15, rings * 14)),
  ];
  const parts = [
    shadow(solid(0, 0, 60, 54, 40)),
    silo(-16, -8, 4),
    silo(19, -15, 3),
    box("cream", office),
    parapet("green", office),
    windows(office, "left", 3, [6]),
    windows(office, "right", 2, [6]),
    door(office, "left"),
    crate(30, 22),
  ];
  return { name: "silos", height: 86, parts };
}

function freightYard() {
  const office = solid(-4, 15, 36, 24, 18);
  const container = (/** @type {string} */ paint, /** @type {number} */ x, z = 0) => {
    const body = solid(x, -15, 13, 30, 12, z);
    const ribs = [-10, -5, 0, 5, 10].map((at) => `M${at} -2v-8`).join("");
    return [box(paint, body), onWall(body, "right", stroke("shadow", ribs, 1.2))];
  };
  const parts = [
    shadow(solid(0, -2, 58, 58, 20)),
    box("yellow", solid(-22, -10, 6, 6, 60)),
    box("yellow", solid(-2, -10, 66, 5, 5, 60)),
    box("slate", solid(-29, -10, 10, 9, 9, 56)),
    [
      container("red", -4),
      container("teal", -4, 12),
      container("blue", 11),
      container("yellow", 26),
    ],
    stroke("steel", through([24, -10, 60], [24, -10, 42]), 1),
    crate(24, -10, 35),
    box("cream", office),
    parapet("green", office),
    windows(office, "left", 3, [7]),
    windows(office, "right", 2, [7]),
    door(office, "left"),
    crate(29, 24),
  ];
  return { name: "freight yard", height: 88, parts };
}

function billboard() {
  const [hall, screen] = [solid(0, 4, 52, 46, 20), solid(0, 2, 54, 4, 32, 29)];
  const parts = [
    shadow(hall),
    box("cream", hall),
    windows(hall, "left", 5, [7]),
    windows(hall, "right", 4, [7]),
    door(hall, "left", 16),
    parapet("green", hall),
    [-16, 16].map((x) => box("slate", solid(x, 2, 3, 3, 7, 23))),
    box("slate", screen),
    onWall(screen, "left", [
      fill("tyre", oblong(0, 3, 48, 26)),
      stroke("phosphor", "M-19 -24l5 3.5l-5 3.5M-9 -17h8M-19 -11h32M-19 -7h20", 1.8),
    ]),
    crate(34, 20),
  ];
  return { name: "billboard", height: 79, parts };
}

function postOffice() {
  const [hall, letter] = [solid(0, 3, 54, 48, 26), solid(0, 6, 38, 3, 24, 30)];
  const parts = [
    shadow(hall),
    box("yellow", hall),
    windows(hall, "left", 5, [9], 10),
    windows(hall, "right", 4, [9], 10),
    door(hall, "left", 13, 18),
    parapet("green", hall),
    box("white", letter),
    onWall(letter, "left", stroke("red", "M-17 -22L0 -9L17 -22"), fill("red", oval(0, -9, 3))),
    cylinder("red", solid(24, 35, 7, 7, 11)),
    dome("red", solid(24, 35, 7.6, 7.6, 5, 11)),
  ];
  return { name: "post office", height: 72, parts };
}

function pumpHouse() {
  const house = solid(-6, 6, 42, 42, 28);
  const pipe = through([6, -4, 31], [6, -4, 50], [30, -4, 50], [30, -4, 2]);
  const parts = [
    shadow(house),
    box("cream", house),
    windows(house, "left", 4, [18], 6),
    windows(house, "right", 4, [10], 10),
    door(house, "left", 14),
    parapet("slate", house),
    cylinder("white", solid(-14, 8, 16, 16, 14, 31)),
    cylinder("slate", solid(30, -4, 14, 14, 3)),
    stroke("green", pipe, 11),
    stroke("rib", through([4, -2, 36], [4, -2, 52], [27, -2, 52]), 1.6),
    onWall(
      solid(30, 0, 0, 0, 0),
      "left",
      stroke("red", `${oval(0, -26, 6)}M-6 -26H6M0 -32v12`, 1.8),
    ),
  ];
  return { name: "pump house", height: 68, parts };
}
