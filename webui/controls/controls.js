// The buttons that change a pipeline's state: only those that make sense in the present one.

import { ApiError } from "../core/api.js";
import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { acting } from "../parts/actions.js";
import { commandsFor } from "./commands.js";

/** @import { Command, Controlled } from "./commands.js" */

const TIMED = ["schedule", "poll", "crawl", "system"];

/** Fires `changed` after each command. If the file has mistakes, the full-size controls put the
 * ApiError in its `detail`, for the page to show. */
class Controls extends Component {
  /** @type {Controlled | undefined} */
  pipeline;
  isCompact = false;
  graph = this.read("/pipelines/{name}/graph", () => {
    const { pipeline, isCompact } = this;
    return pipeline?.state === "running" && !isCompact ? { name: pipeline.name } : null;
  });
  /** @type {number | null | undefined} */
  #version;

  /** @override */
  render() {
    const { pipeline, isCompact } = this;
    if (!pipeline) return null;
    const timed = (this.graph.value?.nodes ?? [])
      .filter(({ kind, uses }) => kind === "input" && TIMED.includes(uses ?? ""))
      .map(({ id }) => id);
    const buttons = commandsFor(pipeline, timed).map((command) => {
      const { label, help, look, slot = label } = command;
      const onclick = acting(() => this.#run(command, pipeline));
      const props = { key: slot, type: "button", title: help, onclick };
      return h("button", { ...props, class: isCompact ? "small" : look }, label);
    });
    return h("div.row", { role: "group", "aria-label": `Controls of ${pipeline.name}` }, buttons);
  }

  /** @override */
  drawn() {
    if (this.graph.value && this.#version !== this.pipeline?.version) this.graph.refresh();
    this.#version = this.pipeline?.version;
  }

  /** @param {Command} command @param {Controlled} pipeline */
  async #run(command, pipeline) {
    let refusal;
    try {
      await command.run(pipeline);
    } catch (error) {
      if (this.isCompact || !(error instanceof ApiError && error.body.diagnostics)) throw error;
      refusal = error;
    } finally {
      this.fire("changed", refusal);
    }
  }
}

customElements.define("pipo-controls", Controls);
