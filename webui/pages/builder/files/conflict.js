// Ask what to do about a file that is not as the draft last saw it.

import { h } from "../../../core/dom.js";
import { unifiedDiff } from "../../../diffs/comparing.js";
import "../../../diffs/diff.js";
import { ask } from "../../../parts/dialogs.js";

/** @import { Content } from "../../../core/dom.js" */
/** @import { Shapes } from "../../../core/api.js" */
/** @import { OpenFile } from "./open-file.js" */

/**
 * Gives the hash that may be replaced, or nothing if the person keeps the file as it is.
 * @param {OpenFile} open @param {string} source what would be written
 * @param {Shapes["OpenedDraft"] | null} theirs the file as it is now
 * @returns {Promise<{ hash: string | null } | undefined>}
 */
export async function leaveToWrite(open, source, theirs) {
  const hash = theirs?.hash ?? null;
  if (hash === open.hash || theirs?.source === source) return { hash };
  if (!theirs) {
    const title = `${open.name} has been deleted`;
    const body = h("p", null, "It was there when you opened it.");
    return (await ask({ title, body, agree: "Write it again" })) ? { hash } : undefined;
  }
  const diff = unifiedDiff(
    { name: "theirs", text: theirs.source },
    { name: "yours", text: source },
  );
  let isOverwritten = false;
  await ask({
    title: `${open.name} ${open.draft.isNew ? "exists already" : "has changed on disk"}`,
    body: [
      opening("Overwriting it would do this:"),
      h("pipo-diff", { ".diff": diff }),
      option("theirs", "Take theirs", "The file stays as it is. Undo brings your text back."),
      option("yours", "Overwrite", "The file gets your text, and theirs is lost."),
    ],
    agree: "Go on",
    act: async ({ whose }) => {
      isOverwritten = whose === "yours";
      if (!isOverwritten) open.take(theirs);
    },
  });
  return isOverwritten ? { hash } : undefined;
}

/** With the focus on a button, a long dialog would open at its end. @param {...Content} content */
export function opening(...content) {
  return h("p.builder-opening", { tabindex: -1, autofocus: true }, content);
}

/** @param {string} value @param {string} label @param {string} help */
function option(value, label, help) {
  const radio = h("input", { type: "radio", name: "whose", value, checked: value === "theirs" });
  const words = h("span", null, h("strong.block", null, label), h("small", null, help));
  return h("label.choice.option", null, radio, words);
}
