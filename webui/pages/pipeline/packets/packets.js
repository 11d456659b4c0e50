// The Packets tab: the list, or the inspector if the address names a packet.

import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import { link } from "../../../core/router.js";
import { empty } from "../../../parts/states.js";
import { prose } from "../../../parts/text.js";
import "./inspector/inspector.js";
import "./list/list.js";

/** @import { Fields } from "../../../core/router.js" */
/** @import { Pipeline } from "../tabs.js" */

class Packets extends Component {
  pipeline = /** @type {Pipeline} */ ({});
  /** @type {Fields} */
  params = {};
  /** @type {Fields} */
  query = {};
  /** The filters that the inspector leads back to. @type {Fields} */
  #lastQuery = {};

  /** @override */
  render() {
    const { pipeline, params, query } = this;
    if (!pipeline.stats) {
      const { message = "", hint = "start the pipeline" } = pipeline.fault ?? {};
      const why = [message, hint].map((text) => h("p", null, prose(text)));
      return empty("🌱", "No packets to show", why);
    }
    if (!params.id) {
      this.#lastQuery = query;
      return h("pipo-packet-list.stack", { ".pipeline": pipeline, ".query": query });
    }
    return h("pipo-inspector.stack", {
      key: params.id,
      ".pipeline": pipeline,
      ".packetId": params.id,
      ".isWhole": "whole" in query,
      ".back": link(["p", pipeline.name, "packets"], this.#lastQuery),
    });
  }
}

customElements.define("pipo-packets", Packets);
