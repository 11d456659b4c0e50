// A pipeline's steps as boxes and wires, laid out as on the dashboard.

import { h } from "../../../webui/core/dom.js";
import { layoutOf } from "../../../webui/graph/layout/layout.js";
import { looksOf } from "../../../webui/graph/looks.js";
import { modelOf } from "../../../webui/graph/model.js";
// It links the style sheet beside its own script. In the bundle, that is page.css.
import { wires } from "../../../webui/graph/wires.js";

/** @import { Box } from "../../../webui/graph/layout/layout.js" */
/** @typedef {import("../../../webui/graph/model.js").Step} Step */

const BOX = { width: 148, height: 48 };
const UNDECIDED = { colour: "var(--text-soft)", caption: "no kind yet" };

/** @param {Step[]} steps of a draft, in which a kind or a loop's bound may be null */
export function picture(steps) {
  if (!steps.length) return null;
  const model = modelOf(steps);
  const unbounded = new Set(steps.filter(({ loop }) => loop?.max === null).map(({ id }) => id));
  for (const edge of model.edges) if (edge.isLoop && unbounded.has(edge.from)) edge.label = "loop";
  const layout = layoutOf(model, BOX);
  const style = { "--width": `${layout.width}px`, height: `${layout.height}px` };
  return h("div.picture", { style }, [wires(layout, () => ({})), layout.boxes.map(box)]);
}

/** @param {Box} box */
function box({ node, x, y, width, height }) {
  const { colour, caption } = node.kind ? looksOf(node) : UNDECIDED;
  const place = { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
  const title = `${node.label}\n${node.id}: ${caption}`;
  return h("div.step", { key: node.id, title, style: { ...place, "--colour": colour } }, [
    h("strong.clipped", null, node.label),
    h("small.clipped", null, caption),
  ]);
}
