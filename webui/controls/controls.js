// The buttons that change a pipeline's state: only those that make sense in the present one.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { acting } from "../parts/actions.js";
import { commandsFor } from "./commands.js";

/** Fires `changed` after each command, also after one that failed. */
class Controls extends Component {
  /** @type {import("./commands.js").Controlled | undefined} */
  pipeline;
  isCompact = false;

  /** @override */
  render() {
    const { pipeline, isCompact } = this;
    if (!pipeline) return null;
    const buttons = commandsFor(pipeline).map(({ label, help, look, slot = label, run }) => {
      const onclick = acting(() => run(pipeline).finally(() => this.fire("changed")));
      const classes = { small: isCompact, [look ?? ""]: look && !isCompact };
      return h("button", { key: slot, type: "button", class: classes, title: help, onclick }, label);
    });
    return h("div.row", { role: "group", "aria-label": `Controls of ${pipeline.name}` }, buttons);
  }
}

customElements.define("pipo-controls", Controls);
