// Who a pipeline is, and its controls.

import "../../controls/controls.js";
import { h } from "../../core/dom.js";

/** @param {import("./tabs.js").Pipeline} pipeline */
export function header(pipeline) {
  const controls = h("pipo-controls", { ".pipeline": pipeline });
  return h("header.row.between", null, h("h1", null, pipeline.name), controls);
}
