// <pipo-trial-fold .heading .value .label>: a value that is drawn only while it is unfolded.

import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import "../../../values/value.js";

class Fold extends Component {
  /** @type {import("../../../core/dom.js").Content} */
  heading;
  /** @type {unknown} */
  value;
  label = "";
  isOpen = false;

  /** @override */
  render() {
    const ontoggle = (/** @type {any} */ { target }) => this.update({ isOpen: target.open });
    return h(
      "details",
      { ".open": this.isOpen, ontoggle },
      h("summary", null, this.heading),
      this.isOpen && h("pipo-value", { ".value": this.value, ".label": this.label }),
    );
  }
}

customElements.define("pipo-trial-fold", Fold);
