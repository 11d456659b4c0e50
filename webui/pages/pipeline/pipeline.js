// A pipeline's page: its header, what needs attention, and the chosen tab.

import { ApiError } from "../../core/api.js";
import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { link } from "../../core/router.js";
import { useStyles } from "../../core/styles.js";
import { roughly } from "../../core/wording.js";
import { lazy } from "../../parts/lazy.js";
import { empty, shown } from "../../parts/states.js";
import { badge } from "../../parts/text.js";
import { editLink, header } from "./header.js";
import { notices, unapproved } from "./notices.js";
import { TABS } from "./tabs.js";

/** @import { Fields } from "../../core/router.js" */
/** @import { Pipeline, Tab } from "./tabs.js" */

useStyles(import.meta.url);

class PipelinePage extends Component {
  /** @type {Fields} */
  params = {};
  /** @type {Fields} */
  query = {};
  pipeline = this.read("/pipelines/{name}", () => ({ name: this.params.name }), { every: 2000 });
  approvals = this.read("/approvals", () => ({ brief: true }), { every: 10_000 });
  /** The last start that the file's mistakes prevented.
   * @type {{ pid: unknown, error: ApiError } | undefined} */
  #refusal;
  /** @type {Element | undefined} */
  #revealed;

  /** @override */
  render() {
    if (this.pipeline.error?.code === "not_found") {
      const draft = unapproved(this.#approval());
      const { name } = this.params;
      const title = h("div.row.between", null, h("h1", null, name), editLink({ pipeline: name }));
      if (draft) return h("div.stack", null, title, draft);
      const back = h("a", { href: link([]) }, "See your pipelines");
      return empty("🔭", `There is no pipeline called ${this.params.name}`, back);
    }
    const onchanged = (/** @type {CustomEvent} */ { detail }) => {
      const pid = this.pipeline.value?.pid;
      this.#refusal = detail instanceof ApiError ? { pid, error: detail } : undefined;
      this.pipeline.refresh();
      this.approvals.refresh();
    };
    const page = shown(this.pipeline, (pipeline) => this.#page(pipeline));
    return h("div.stack", { onchanged }, page);
  }

  /** On a phone, the chosen tab may lie beyond the edge. @override */
  drawn() {
    const tab = this.querySelector("nav.tabs > [aria-current]");
    if (!tab?.parentElement || tab === this.#revealed) return;
    const beyond = tab.getBoundingClientRect().right - this.getBoundingClientRect().right;
    if (beyond > 0) tab.parentElement.scrollLeft += beyond;
    this.#revealed = tab;
  }

  #approval() {
    return this.approvals.value?.approvals.find(({ name }) => name === this.params.name);
  }

  /** @param {Pipeline} pipeline */
  #page(pipeline) {
    const { params, query } = this;
    const chosen = TABS.find(({ id }) => id === (params.tab ?? TABS[0].id));
    const props = {
      ".name": params.name,
      ".pipeline": pipeline,
      ".params": params,
      ".query": query,
    };
    const links = TABS.map((tab) => tabLink(tab, pipeline, tab === chosen));
    const refusal = this.#refusal;
    return [
      header(pipeline),
      notices(
        pipeline,
        this.#approval(),
        refusal?.pid === pipeline.pid ? refusal?.error : undefined,
      ),
      h("nav.tabs", { "aria-label": "Parts of this pipeline" }, links),
      chosen ? lazy(chosen, props) : empty("🧭", "There is no such tab", "Choose one above."),
    ];
  }
}

customElements.define("pipo-pipeline", PipelinePage);

/** @param {Tab} tab @param {Pipeline} pipeline @param {boolean} isChosen */
function tabLink(tab, pipeline, isChosen) {
  const href = link(["p", pipeline.name, ...(tab === TABS[0] ? [] : [tab.id])]);
  const waiting = tab.attention?.(pipeline) ?? 0;
  const count = waiting > 0 && badge(tab.tone ?? "warn", roughly(waiting));
  return h("a", { href, "aria-current": isChosen ? "page" : null }, tab.label, count);
}
