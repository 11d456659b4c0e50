// Short news of what an action did. An error stays until it is dismissed.

import { draw, h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";
import { explained } from "./errors.js";

useStyles(import.meta.url);

const SHOWN_MS = 6000;
const MOST_SHOWN = 3;

const shelf = Object.assign(document.createElement("div"), { className: "toasts", role: "status" });
document.body.append(shelf);

/** @param {...import("../core/dom.js").Content} content */
export function toast(...content) {
  const shown = show("good", content);
  setTimeout(() => shown.remove(), SHOWN_MS);
}

/** @param {import("./errors.js").Failure} error */
export function toastError(error) {
  show("bad", explained(error));
}

/** @param {string} tone @param {import("../core/dom.js").Content} content */
function show(tone, content) {
  const box = Object.assign(document.createElement("div"), { className: `toast ${tone}` });
  const close = { type: "button", "aria-label": "Dismiss", onclick: () => box.remove() };
  draw(box, [h("div", null, content), h("button.quiet.small", close, "✕")]);
  shelf.append(box);
  if (shelf.childElementCount > MOST_SHOWN) shelf.firstElementChild?.remove();
  return box;
}
