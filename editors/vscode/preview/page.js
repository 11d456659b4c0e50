// The page inside the preview. While a text cannot be drawn, its last picture stays, dimmed.

import { draw, h } from "../../../webui/core/dom.js";
import { picture } from "./picture.js";

/** @typedef {{ file: string, note: string, steps?: import("./picture.js").Step[] }} Update */

const main = document.body.appendChild(document.createElement("main"));
let drawing = draw(main, null);
/** @type {{ file: string, sketch: ReturnType<typeof picture> } | undefined} */
let last;

addEventListener("message", (/** @type {MessageEvent<Update>} */ { data }) => {
  const { file, note, steps } = data;
  if (steps || last?.file !== file) last = { file, sketch: picture(steps ?? []) };
  const content = [
    h("p.note", { role: "status" }, note),
    h("div.sheet", { class: { stale: !steps }, tabindex: 0 }, last.sketch),
  ];
  drawing = draw(main, content, drawing);
});

/** @type {any} */ (globalThis).acquireVsCodeApi().postMessage("loaded");
