// What every card of a node has, on the live graph and in the builder.

import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";
import { emoji } from "../parts/text.js";
import { looksOf } from "./looks.js";

useStyles(import.meta.url);

export const CARD = { width: 176, height: 80 };
// Long names often differ only at their ends, so they get the caption's line too.
const LETTERS_ON_A_LINE = 14;

/** Its picture, name and caption. @param {import("./model.js").Node} node */
export function heading(node) {
  const looks = looksOf(node);
  const words = node.label.split(/(?<=_)/).map((word) => [word, h("wbr")]);
  return [
    emoji(looks.emoji),
    node.label.length > LETTERS_ON_A_LINE
      ? h("strong.long", null, words)
      : [h("strong.clipped", null, node.label), h("small.clipped", null, looks.caption)],
  ];
}

/** The style that places and colours it. @param {import("./layout/layout.js").Box} box */
export function standing({ node, x, y, width, height }) {
  const place = { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
  return { ...place, "--colour": looksOf(node).colour };
}
