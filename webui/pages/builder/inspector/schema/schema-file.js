// <pipo-schema-file .draft .file .path .label>: a schema file, edited in place as fields or as JSON.

import { Component } from "../../../../core/component.js";
import { h } from "../../../../core/dom.js";
import { useStyles } from "../../../../core/styles.js";
import { entry } from "../../../../forms/entry.js";
import { lone } from "../../../../forms/place.js";
import { JSON_SHAPE } from "../../../../forms/shapes.js";
import { acting } from "../../../../parts/actions.js";
import { prose } from "../../../../parts/text.js";
import { typeOf, withType } from "./keywords.js";
import { detailsOf, typePicker } from "./members.js";
import { storedSchema } from "./stored.js";

useStyles(import.meta.url);

/** @import { Draft } from "../../draft.js" */
/** @import { StoredSchema } from "./stored.js" */

/** @type {import("../../../../forms/shapes.js").Shape} */
const SCHEMA_TEXT = { ...JSON_SHAPE, isNeeded: true };

const WHEN =
  "Changes are written at once. A running pipeline gets them when it is next applied or started.";

class SchemaFile extends Component {
  /** @type {Draft | undefined} */
  draft;
  file = "";
  path = "";
  label = "";
  isRaw = false;
  /** @type {StoredSchema | undefined} */
  #stored;

  /** @override @param {AbortSignal} signal */
  start(signal) {
    const { draft } = this;
    if (!draft) return;
    const stored = storedSchema(draft, this.file, this.path);
    this.#stored = stored;
    stored.viewers++;
    signal.addEventListener("abort", () => stored.viewers--);
    stored.addEventListener("change", () => this.update(), { signal });
    addEventListener("focus", () => stored.read(), { signal });
    // The draft's undo does not reach this file, so a field keeps its own.
    const keepUndo = (/** @type {KeyboardEvent} */ event) =>
      /^[zy]$/i.test(event.key) && event.stopPropagation();
    this.addEventListener("keydown", keepUndo, { signal });
    // A fix may have made the file.
    let { diagnostics } = draft;
    const onchange = () => {
      if (diagnostics.length !== draft.diagnostics.length && !stored.disk?.exists) stored.read();
      ({ diagnostics } = draft);
    };
    draft.addEventListener("change", onchange, { signal });
    stored.read();
  }

  /** @override */
  render() {
    const stored = this.#stored;
    if (!stored) return null;
    const { disk, error, isSaved } = stored;
    const view = (/** @type {string} */ label, /** @type {boolean} */ isRaw) =>
      h(
        "button",
        {
          type: "button",
          "aria-pressed": isRaw === this.isRaw,
          onclick: () => this.update({ isRaw }),
        },
        label,
      );
    const state = isSaved
      ? disk?.exists
        ? "Saved in its file"
        : "A change here makes the file"
      : "Saving…";
    return h(
      "div",
      { role: "group", "aria-label": this.label },
      h(
        "div.row.between",
        null,
        h("strong", null, this.label),
        h("div.segments", null, view("Fields", false), view("JSON", true)),
      ),
      h("small", null, WHEN),
      disk?.exists && disk.problem && h("div.form-problem.warn", null, prose(disk.problem)),
      disk && this.#editor(stored),
      error
        ? trouble(stored, error)
        : disk &&
            h(
              "div.row.between",
              null,
              h("small", { role: "status" }, state),
              stored.canUndo &&
                h(
                  "button.quiet.small",
                  { type: "button", onclick: () => stored.undo() },
                  "Undo in this file",
                ),
            ),
    );
  }

  /** @param {StoredSchema} stored */
  #editor(stored) {
    const change = (/** @type {unknown} */ schema) => stored.change(schema);
    if (stored.disk?.exists && stored.schema === undefined) {
      const onclick = () => change(withType({}, "object"));
      return h(
        "button.small.danger",
        { type: "button", onclick },
        "Replace it with an empty schema",
      );
    }
    const schema = stored.schema ?? withType({}, "object");
    if (this.isRaw) {
      return entry(lone(`${this.label} as JSON`, schema, change), SCHEMA_TEXT);
    }
    return [
      typeOf(schema) !== "object" && typePicker(schema, [], change),
      detailsOf(schema, [], change),
    ];
  }
}

customElements.define("pipo-schema-file", SchemaFile);

/** @param {StoredSchema} stored @param {import("../../../../core/api.js").ApiError} error */
function trouble(stored, { code, message, hint, isPassing }) {
  const act = (/** @type {string} */ label, /** @type {() => Promise<void>} */ deed) =>
    h("button.small", { type: "button", onclick: acting(deed) }, label);
  const content =
    code === "conflict"
      ? [
          h("strong", null, "The file has changed on disk, so your change is not saved."),
          h(
            "div.row",
            null,
            act("Load the file", () => stored.read({ discard: true })),
            act("Overwrite it", () => stored.write({ overwrite: true })),
          ),
        ]
      : [
          h("strong", null, !stored.isSaved && "Not saved. ", prose(message)),
          hint && h("span", null, prose(hint)),
          isPassing && act("Try again", () => (stored.isSaved ? stored.read() : stored.write())),
        ];
  return h("div.form-problem.bad", { role: "alert" }, content);
}
