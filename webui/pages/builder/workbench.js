// `<pipo-workbench .open>`: everything that edits one open file, laid out over the whole window.

import { ApiError } from "../../core/api.js";
import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { useStyles } from "../../core/styles.js";
import { lazy } from "../../parts/lazy.js";
import "./canvas/canvas.js";
import "./palette/palette.js";
import { Panels } from "./panels.js";

/** @import { Content } from "../../core/dom.js" */
/** @import { OpenFile } from "./files/open-file.js" */
/** @import { Panel } from "./panels.js" */

useStyles(import.meta.url);

const INSPECTOR = { tag: "pipo-step-inspector", load: () => import("./inspector/inspector.js") };
const TRIAL = { tag: "pipo-trial", load: () => import("./trial/trial.js") };

class Workbench extends Component {
  /** @type {OpenFile} */
  open = /** @type {any} */ (undefined);
  #panels = new Panels(() => this.update());

  /** @override @param {AbortSignal} signal */
  start(signal) {
    this.open.addEventListener("change", () => this.update(), { signal });
    this.#panels.follow(signal);
    this.open.draft.checkAgents({ refresh: false }).catch(() => {});
  }

  /** @override */
  render() {
    const { draft } = this.open;
    const props = { ".draft": draft };
    const panels = this.#panels;
    return [
      panels.frame("palette", h("pipo-palette", props)),
      h("div.stage", null, h("pipo-canvas", props)),
      panels.frame("inspector", lazy(INSPECTOR, props)),
      panels.bar(draft.diagnostics),
      h("div.dock", { style: { "--height": panels.height } }, [
        panels.frame("trial", panels.hasShown("trial") && lazy(TRIAL, props)),
      ]),
    ];
  }
}

customElements.define("pipo-workbench", Workbench);
