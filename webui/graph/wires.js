// The edges of a layout, drawn with their arrows and labels.

import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";
import { pathOf } from "./layout/curves.js";

/** @import { Layout, Wire } from "./layout/layout.js" */
/** @typedef {{ lit?: boolean, faint?: boolean, taken?: boolean, chosen?: boolean }} Look */

useStyles(import.meta.url);

/** Lit ones lie on top. @param {Layout} layout
 * @param {(edge: Wire["edge"]) => Look} lookOf */
export function wires({ wires, width, height }, lookOf) {
  const looks = wires.map((wire) => ({ wire, look: { ...lookOf(wire.edge), back: wire.isBack } }));
  const lines = looks
    .toSorted((a, b) => depth(a.look) - depth(b.look))
    .map(({ wire, look }) =>
      h("g.wire", { key: wire.edge.id, class: look }, [
        h("path.line", { d: pathOf(wire.curves) }),
        h("path", { d: arrow(wire) }),
      ]),
    );
  return [
    h("svg.wires", { width, height, "aria-hidden": true }, lines),
    looks.map(({ wire: { edge, label }, look }) => {
      if (!label) return null;
      const style = { left: `${label.x}px`, top: `${label.y}px`, "max-width": `${label.width}px` };
      const props = { key: edge.id, class: look, style, title: edge.label };
      return h("span.wire-label.clipped", props, edge.label);
    }),
  ];
}

/** @param {Look} look */
function depth({ lit, taken, faint }) {
  return lit || taken ? 2 : Number(!faint);
}

/** @param {Wire} wire */
function arrow({ curves, isBack }) {
  const { x, y } = curves[curves.length - 1][3];
  return isBack ? `M${x - 4} ${y - 6}l4 5l4 -5` : `M${x - 6} ${y - 4}l5 4l-5 4`;
}
