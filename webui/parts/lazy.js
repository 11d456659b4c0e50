// An element whose module is fetched when it is first shown.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { stylesLoaded } from "../core/styles.js";
import { loading, problem } from "./states.js";

/** @typedef {{ tag: string, load: () => Promise<unknown> }} Loadable */

class Lazy extends Component {
  /** @type {Loadable} */
  what = { tag: "div", load: async () => {} };
  /** @type {import("../core/dom.js").Props} */
  props = {};
  /** @type {"loading" | "ready" | "failed"} */
  state = "loading";

  /** @override */
  async start() {
    try {
      await this.what.load();
      await stylesLoaded();
      this.update({ state: "ready" });
    } catch (error) {
      this.update({ state: "failed" });
      throw error;
    }
  }

  /** @override */
  render() {
    if (this.state === "ready") return h(`${this.what.tag}.block`, this.props);
    if (this.state === "loading") return loading();
    // A browser does not fetch a module again once it has failed.
    const reload = h("button", { type: "button", onclick: () => location.reload() }, "Reload");
    return problem({ message: "this part of the dashboard could not be loaded" }, reload);
  }
}

customElements.define("pipo-lazy", Lazy);

/** @param {Loadable} what @param {import("../core/dom.js").Props} props
 * @param {string} [place] it starts afresh when this changes */
export function lazy(what, props, place = "") {
  return h("pipo-lazy.block", { key: what.tag + place, ".what": what, ".props": props });
}
