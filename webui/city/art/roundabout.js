// A route: a roundabout, whose signpost has a board for each branch.

import { h } from "../../core/dom.js";
import { shortened } from "../names.js";
import { bush } from "./props.js";
import { cylinder, disc, fill, oval, solid, stroke } from "./shapes.js";

const BOARD = { pitch: 19, lowest: -30, room: 84, tip: 72, letters: 10 };

/** @param {string[]} branches @param {string[]} colours */
export function roundabout(branches, colours) {
  const top = Math.min(boardAt(0, branches.length).y - 13, -44);
  const boards = branches.map((branch, nth) => {
    const { y, scale } = boardAt(nth, branches.length);
    const name = shortened(branch, BOARD.letters);
    return h("g.board", { transform: `translate(0 ${y}) scale(${scale})` }, [
      h("title", null, branch),
      h("path", { d: `M-10 -8H${BOARD.tip - 8}l8 8l-8 8H-10z`, style: { color: colours[nth] } }),
      h("text", { x: -5, y: 3.8 }, name),
    ]);
  });
  const parts = [
    fill("white", disc(0, 0, 37)),
    fill("slate", disc(0, 0, 34.5)),
    h("g.dashed", null, stroke("white", disc(0, 0, 25.5), 1.2)),
    cylinder("white", solid(0, 0, 33, 33, 4)),
    fill("grass", disc(0, 0, 14, 4)),
    bush(-12, 0),
    stroke("trunk", `M0 -4V${top}`, 4),
    fill("yellow", oval(0, top - 1, 3.6)),
    bush(3, -3),
    boards,
  ];
  return { name: "roundabout", height: Math.max(7 - top, 68), parts };
}

/** The tip of a board. Many boards are smaller, and reach further down.
 * @param {number} nth @param {number} count */
export function boardAt(nth, count) {
  const pitch = Math.min(BOARD.pitch, BOARD.room / count);
  const first = Math.max(BOARD.lowest - (count - 1) * pitch, -72);
  const scale = pitch / BOARD.pitch;
  return { x: BOARD.tip * scale, y: first + nth * pitch, scale };
}
