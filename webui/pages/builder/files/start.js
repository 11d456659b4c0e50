// `<pipo-builder-start>`: begin a new pipeline, or open a file of the workspace.

import { get } from "../../../core/api.js";
import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import { go, link } from "../../../core/router.js";
import { useStyles } from "../../../core/styles.js";
import { field, form, Mistake, VERBATIM } from "../../../parts/actions.js";
import { shown } from "../../../parts/states.js";
import { badge, emoji } from "../../../parts/text.js";
import { begunNames, keptFor } from "./keeping.js";

/** @import { Got } from "../../../core/api.js" */

useStyles(import.meta.url);

class Start extends Component {
  name = "";
  search = "";
  listing = this.read("/builder/files", () => ({ refresh: 1 }));
  catalog = this.read("/builder/catalog", () => ({}));

  /** @override */
  render() {
    const files = shown(this.listing, (listing) => this.#files(listing));
    return [
      h("h1", null, "Build"),
      h("section.card.stack", null, h("h2", null, emoji("🌱"), " New pipeline"), this.#naming()),
      h("section.card.stack", null, h("h2", null, emoji("📂"), " Open a file"), files),
    ];
  }

  #naming() {
    const oninput = (/** @type {any} */ { target }) => this.update({ name: target.value.trim() });
    const input = h("input", { required: true, placeholder: "orders", oninput, ...VERBATIM });
    const name = this.name || "<name>";
    const place = h("span.mono", null, `${name}/${name}.pipo`);
    return form(
      () => this.#begin(),
      h(
        "p.soft",
        null,
        "Lay out blocks, wire them, and try them on a packet before anything runs.",
      ),
      field("Name", input, ["It will be saved as ", place, " in the workspace."]),
      h("div.row", null, h("button.primary", null, "Start building")),
    );
  }

  async #begin() {
    const { workspace, forms } = this.catalog.value ?? (await get("/builder/catalog"));
    const { pattern, "x-expected": expected } = /** @type {any} */ (forms.pipeline).properties.name;
    const { name } = this;
    if (!new RegExp(pattern).test(name)) {
      throw new Mistake("that cannot be a pipeline's name", `use ${expected}`);
    }
    const { hash } = await get("/builder/disk", { file: `${workspace}/${name}/${name}.pipo` });
    if (hash)
      throw new Mistake(`\`${name}/${name}.pipo\` exists`, "open it, or choose another name");
    go(link(["build"], { new: name }));
  }

  /** @param {Got<"/builder/files">} listing */
  #files({ workspace, files, more }) {
    const entries = [
      ...begunNames().map((name) => ({ name, rel: "", query: { new: name }, note: "never saved" })),
      ...files.map(({ file, rel, name }) => ({
        name: name ?? rel.split("/").at(-1),
        rel,
        query: { file },
        note: keptFor(file) ? "unsaved edits" : name === null && "does not parse",
      })),
    ];
    const sought = this.search.trim().toLowerCase();
    const rows = entries
      .filter(({ name, rel }) => `${name} ${rel}`.toLowerCase().includes(sought))
      .map(({ name, rel, query, note }) => {
        const texts = [h("strong.clipped", null, name), h("small.mono.clipped.grow", null, rel)];
        const href = link(["build"], query);
        return h("li", null, h("a", { href }, texts, note && badge("warn", note)));
      });
    const oninput = (/** @type {any} */ { target }) => this.update({ search: target.value });
    const label = "Find a file";
    return [
      entries.length > 0 &&
        h("input", { type: "search", "aria-label": label, placeholder: label, oninput }),
      rows.length
        ? h("ul", null, rows)
        : h("p.soft", null, sought ? "No file matches." : "The workspace has no .pipo files yet."),
      h("small", null, [
        more ? "Only the first files of " : "In ",
        h("span.mono", null, workspace),
        ". ",
        h("a", { href: link(["settings"]) }, "Change the workspace"),
      ]),
    ];
  }
}

customElements.define("pipo-builder-start", Start);
