// The builder's page: the file that its address names, or else a choice of files.

import { ApiError } from "../../core/api.js";
import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { go, link } from "../../core/router.js";
import { lazy } from "../../parts/lazy.js";
import { loading, problem } from "../../parts/states.js";
import { OpenFile } from "./files/open-file.js";
import "./files/start.js";

const WORKBENCH = { tag: "pipo-workbench", load: () => import("./workbench.js") };

class Builder extends Component {
  /** @type {Record<string, string>} */
  query = {};
  /** @type {OpenFile | undefined} */
  open;
  /** @type {ApiError | undefined} */
  error;
  /** What is open, or on its way. @type {{ address: string } | undefined} */
  #asked;

  /** @override */
  render() {
    const { file, pipeline, new: name } = this.query;
    const address = link(["build"], { file, pipeline, new: name });
    if (address !== this.#asked?.address) {
      this.#asked = { address };
      this.open = this.error = undefined;
      if (file || pipeline || name) this.#open(this.#asked);
    }
    if (this.open) return lazy(WORKBENCH, { ".open": this.open });
    if (!(file || pipeline || name)) return h("pipo-builder-start");
    if (!this.error) return loading();
    const onclick = () => {
      this.#asked = undefined;
      this.update();
    };
    const again = h("button", { type: "button", onclick }, "Try again");
    const other = h("a.button", { href: link(["build"]) }, "Open another");
    return problem(this.error, h("div.row", null, again, other));
  }

  /** @param {{ address: string }} asked */
  async #open(asked) {
    const opening = OpenFile.at(this.query);
    // Its modules come while the engine reads the file. `lazy` tells of a failure.
    WORKBENCH.load().catch(() => {});
    try {
      const open = await opening;
      if (asked !== this.#asked) return;
      open.addEventListener("change", () => this.#followFirstSave(open));
      this.update({ open });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (asked === this.#asked) this.update({ error });
    }
  }

  /** @param {OpenFile} open */
  #followFirstSave(open) {
    if (!this.isConnected || open !== this.open || !this.query.new || open.draft.isNew) return;
    this.query = { file: open.draft.file };
    this.#asked = { address: link(["build"], this.query) };
    go(this.#asked.address, { replace: true });
  }
}

customElements.define("pipo-builder", Builder);
