// What the person must know about the open file before they go on.

import { h } from "../../core/dom.js";
import { acting, copyButton } from "../../parts/actions.js";
import { prose } from "../../parts/text.js";
import { leaveToWrite } from "./files/conflict.js";
import { write } from "./files/saving.js";

/** @import { Content } from "../../core/dom.js" */
/** @import { OpenFile } from "./files/open-file.js" */

/** @param {OpenFile} open */
export function notesOn(open) {
  const { draft, intruder, displaced } = open;
  const dismiss = button("Dismiss", async () => open.dismissNotes());
  const takeTheirs = async () => {
    const theirs = await open.read();
    if (theirs) open.take(theirs);
  };
  const compare = async () => {
    await draft.settled();
    const { source } = draft;
    const leave = await leaveToWrite(open, source, await open.read());
    if (leave) await write(open, source, leave.hash);
  };
  return h("div.notes", { role: "status" }, [
    intruder?.hash &&
      note("warn", "This file has changed on disk.", [
        button("Take theirs", takeTheirs),
        open.isEdited && button("Compare…", compare),
      ]),
    intruder?.hash === null && note("warn", "This file has been deleted. Save writes it again."),
    displaced !== undefined &&
      note(
        "warn",
        "Unsaved edits were set aside: the file has changed since, or they are from another tab.",
        [
          h(
            "details",
            null,
            h("summary", null, "Your old text"),
            h("pre", { tabindex: 0 }, displaced),
          ),
          copyButton("Copy your old text", () => displaced),
          dismiss,
        ],
      ),
    open.isRestored &&
      !draft.isNew &&
      note("info", "Your unsaved edits are back. Undo gives the saved version.", dismiss),
    !open.isKept &&
      note("warn", "This browser refuses to keep unsaved edits. Save before you leave the page."),
    !open.isWritable && note("warn", "This file is read-only, so Save will be refused."),
    draft.error && note("bad", [prose(draft.error.message), ". ", prose(draft.error.hint ?? "")]),
  ]);
}

/** @param {string} tone @param {Content} text @param {Content} [deeds] */
function note(tone, text, deeds) {
  return h(`div.row.${tone}`, null, h("strong", null, text), deeds);
}

/** @param {string} label @param {() => Promise<unknown>} act */
function button(label, act) {
  return h("button.small", { type: "button", onclick: acting(act) }, label);
}
