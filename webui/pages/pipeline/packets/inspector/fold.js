// A <details> whose content is made only while it is open.

import { Component } from "../../../../core/component.js";
import { h } from "../../../../core/dom.js";

/** @import { Content } from "../../../../core/dom.js" */

class Fold extends Component {
  /** @type {Content} */
  summary = null;
  /** @type {() => Content} */
  content = () => null;
  startsOpen = false;
  isOpen = false;

  /** @override */
  start() {
    this.isOpen = this.startsOpen;
  }

  /** @override */
  render() {
    const ontoggle = (/** @type {ToggleEvent} */ { newState }) =>
      this.update({ isOpen: newState === "open" });
    return h(
      "details",
      { open: this.isOpen, ontoggle },
      h("summary", null, this.summary),
      this.isOpen && h("div.stack.tight", null, this.content()),
    );
  }
}

customElements.define("pipo-fold", Fold);

/** @param {Content} summary @param {() => Content} content */
export function fold(summary, content, startsOpen = false) {
  return h("pipo-fold.block", {
    ".summary": summary,
    ".content": content,
    ".startsOpen": startsOpen,
  });
}
