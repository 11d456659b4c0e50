// Show the workspace, and choose another by walking folders or typing a path.

import { ApiError, post } from "../../core/api.js";
import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { go, linkWith } from "../../core/router.js";
import { field, form, Mistake, VERBATIM } from "../../parts/actions.js";
import { ask } from "../../parts/dialogs.js";
import { shown } from "../../parts/states.js";
import { emoji, prose } from "../../parts/text.js";
import { toast } from "../../parts/toasts.js";

/** @import { Got } from "../../core/api.js" */

const SOURCES = {
  settings: "Chosen here, and saved in `config.yaml`.",
  config: "From `config.yaml`.",
  flag: "From `--workspace`, with which the engine was started.",
  default: "The folder in which the engine was started.",
};

class Workspace extends Component {
  /** The one that is being looked into, while choosing. @type {string | undefined} */
  folder;
  settings = this.read("/settings", () => ({}));
  listing = this.read("/folders", () => (this.folder ? { path: this.folder } : null));

  /** @override */
  render() {
    return shown(this.settings, ({ workspace, workspace_from }) => [
      h(
        "div.row.explained",
        null,
        h(
          "div",
          null,
          h("p", null, h("strong.mono", null, workspace)),
          h("small", null, prose(SOURCES[workspace_from])),
        ),
        h(
          "a.button",
          { href: linkWith({ folder: this.folder ? null : workspace }) },
          this.folder ? "Cancel" : "Change…",
        ),
      ),
      this.folder && [h("hr"), this.#chooser(this.folder)],
    ]);
  }

  /** @param {string} folder */
  #chooser(folder) {
    const input = h("input.mono", { name: "path", required: true, ".value": folder, ...VERBATIM });
    // The link that was followed is about to go, and the focus would go with it.
    const onclick = (/** @type {Event} */ event) =>
      /** @type {HTMLElement} */ (event.currentTarget).focus({ preventScroll: true });
    return [
      form(
        ({ path }) => this.#choose(path.trim()),
        h(
          "div.row.with-button",
          null,
          field("Type a path, or walk to it below", input),
          h("button.primary", null, "Use this folder"),
        ),
      ),
      h(
        "div.folders",
        { role: "group", "aria-label": "Folders", tabindex: 0, onclick },
        shown(this.listing, folderLinks),
      ),
    ];
  }

  /** @param {string} path */
  async #choose(path) {
    if (!/^(\/|~\/|~$)/.test(path)) {
      throw new Mistake("the path must begin with / or ~/", "it is on the engine's machine");
    }
    try {
      await post("/settings/workspace", { path });
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "not_found")) throw error;
      const body = h("p", null, h("code", null, path), " does not exist yet.");
      const act = () => post("/settings/workspace", { path, create: true });
      if (!(await ask({ title: "Create this folder?", body, agree: "Create and use", act })))
        return;
    }
    await this.settings.refresh();
    toast("Workspace changed");
    this.querySelector("a")?.focus();
    go(linkWith({ folder: null }));
  }
}

customElements.define("pipo-workspace", Workspace);

/** @param {Got<"/folders">} listing */
function folderLinks({ path, parent, folders, more }) {
  /** @param {string} folder @param {string} picture @param {string} label */
  const to = (folder, picture, label) =>
    h("a", { href: linkWith({ folder }) }, emoji(picture), h("span.clipped", null, label));
  return [
    parent && to(parent, "⬆️", "Up one folder"),
    folders.map((name) => to(`${parent ? path : ""}/${name}`, "📁", name)),
    !folders.length &&
      h("p.soft", null, "No folders in here. To make one, add its name to the path."),
    more &&
      h("p.soft", null, `Only the first ${folders.length} are listed. Type any other's path.`),
  ];
}
