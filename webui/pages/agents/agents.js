// The Agents page: the overview, or the review of one pipeline.

import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { useStyles } from "../../core/styles.js";
import "./overview.js";
import "./review.js";

/** @import { Fields } from "../../core/router.js" */

useStyles(import.meta.url);

class Agents extends Component {
  /** @type {Fields} */
  params = {};
  /** @type {Fields} */
  query = {};

  /** @override */
  render() {
    const { name } = this.params;
    if (name) return h("pipo-review.stack", { ".name": name });
    return h("pipo-agents-overview.stack.loose", { ".query": this.query });
  }
}

customElements.define("pipo-agents", Agents);
