// `<pipo-builder-toolbar .open>`: which file this is, how it stands, and undo, save and run.

import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { link } from "../../core/router.js";
import { useStyles } from "../../core/styles.js";
import { acting } from "../../parts/actions.js";
import { badge, emoji, stateBadge } from "../../parts/text.js";
import { stateOf } from "../pipelines/standing.js";
import { applyLive } from "./files/applying.js";
import { save, saveAndRun } from "./files/saving.js";

/** @import { OpenFile } from "./files/open-file.js" */

useStyles(import.meta.url);

const MODIFIER = /Mac|iPhone|iPad/.test(navigator.platform) ? "⌘" : "Ctrl+";

class Toolbar extends Component {
  /** @type {OpenFile} */
  open = /** @type {any} */ (undefined);
  listing = this.read("/pipelines", () => ({}), { every: 3000 });

  /** @override @param {AbortSignal} signal */
  start(signal) {
    this.open.addEventListener("change", () => this.update(), { signal });
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
  }

  get #pipeline() {
    const { draft, runsAs } = this.open;
    const all = this.listing.value?.pipelines ?? [];
    const own = all.filter(({ name, file }) => file === draft.file || name === runsAs);
    return own.find(({ state }) => state === "running") ?? own[0];
  }

  /** @override */
  render() {
    const { open } = this;
    const { draft } = open;
    const pipeline = this.#pipeline;
    const isRunning = pipeline?.state === "running";
    const title = typeof draft.value.name === "string" ? draft.value.name : open.name;
    const standing = draft.isNew ? "Not saved yet" : open.isEdited ? "Unsaved edits" : "Saved";
    const run = acting(async () => {
      await (isRunning ? applyLive(open, pipeline.name) : saveAndRun(open));
      await this.listing.refresh();
    });
    const saving = { title: `${MODIFIER}S`, onclick: acting(() => save(open)) };
    return [
      h("div.which", null, [
        h("a.button.quiet", { href: link(["build"]) }, emoji("📂"), "Files"),
        h("h1.clipped", null, title),
        h(
          "span.standing",
          { role: "status" },
          badge(standing === "Saved" ? "plain" : "warn", standing),
        ),
        pipeline && h("a", { href: link(["p", pipeline.name]) }, stateBadge(stateOf(pipeline))),
        h("small.path.mono.clipped", { title: draft.file }, h("bdi", null, draft.file)),
      ]),
      h("div.deeds", null, [
        stepButton("Undo", "Z", draft.canUndo, () => draft.undo()),
        stepButton("Redo", "Shift+Z", draft.canRedo, () => draft.redo()),
        h("button.save", { type: "button", ...saving }, "Save"),
        h(
          "button.primary",
          { type: "button", onclick: run },
          isRunning ? [emoji("🚀"), "Apply live"] : [emoji("▶️"), "Save & run"],
        ),
      ]),
    ];
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { ctrlKey, metaKey, altKey, shiftKey, target } = event;
    if (!(ctrlKey || metaKey) || altKey || event.defaultPrevented) return;
    if (!(target instanceof HTMLElement) || document.querySelector("dialog[open]")) return;
    const key = event.key.toLowerCase();
    const hasOwnUndo = target.matches(":is(pipo-trial, pipo-palette) :read-write");
    if (key === "s") {
      // Some fields give up their text only as they are left.
      target.blur();
      target.focus({ preventScroll: true });
      /** @type {HTMLElement} */ (this.querySelector(".save")).click();
    } else if (hasOwnUndo) return;
    else if (key === "z" && !shiftKey) this.open.draft.undo();
    else if (key === "z" || (key === "y" && ctrlKey)) this.open.draft.redo();
    else return;
    event.preventDefault();
  }
}

customElements.define("pipo-builder-toolbar", Toolbar);

/** Never `disabled`, since that would drop the focus at the last step.
 * @param {string} label @param {string} keys @param {boolean} can @param {() => void} onclick */
function stepButton(label, keys, can, onclick) {
  const arrow = h("path", { d: "M8 5 4 9l4 4M4 9h11a5 5 0 0 1 0 10h-5" });
  const props = {
    "aria-label": label,
    "aria-disabled": !can,
    title: `${label} (${MODIFIER}${keys})`,
  };
  return h(
    "button.quiet.step",
    { type: "button", class: label.toLowerCase(), ...props, onclick },
    h("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, arrow),
  );
}
