// The settings page.

import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { useStyles } from "../../core/styles.js";
import "./engine-facts.js";
import "./owner-settings.js";
import "./workspace.js";

useStyles(import.meta.url);

class Settings extends Component {
  /** @type {Record<string, string>} */
  query = {};

  /** @override */
  render() {
    const workspace = h("pipo-workspace.stack", { ".folder": this.query.folder });
    return [
      h("h1", null, "Settings"),
      section("Workspace", "The folder that new pipelines are saved in.", workspace),
      section("Owner", "Who may use this dashboard.", h("pipo-owner-settings.stack")),
      section("Engine", "What keeps your pipelines running.", h("pipo-engine-facts.stack")),
    ];
  }
}

customElements.define("pipo-settings", Settings);

/** @param {string} title @param {string} lead @param {import("../../core/dom.js").Content} content */
function section(title, lead, content) {
  return h(
    "section",
    { "aria-label": title },
    h("header", null, h("h2", null, title), h("p.soft", null, lead)),
    h("div.card", null, content),
  );
}
