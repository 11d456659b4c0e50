// A question that must be answered before the page goes on.

import { draw, h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";
import { form } from "./actions.js";
import { toastError } from "./toasts.js";

useStyles(import.meta.url);

/**
 * Gives true once the person has agreed and `act` has succeeded, and false if they back out.
 * If `act` fails, the dialog stays open with the error. If it has been closed meanwhile, by
 * going to another address, the error becomes a toast.
 * @param {object} question
 * @param {string} question.title
 * @param {import("../core/dom.js").Content} [question.body] may hold fields
 * @param {string} question.agree the button's label
 * @param {boolean} [question.isDangerous]
 * @param {(entries: import("./actions.js").Entries) => Promise<unknown>} [question.act]
 * @returns {Promise<boolean>}
 */
export function ask({ title, body, agree, isDangerous = false, act }) {
  const dialog = Object.assign(document.createElement("dialog"), { ariaLabel: title });
  const answer = Promise.withResolvers();
  let isActing = false;
  const backOut = () => isActing || dialog.close();
  /** @param {import("./actions.js").Entries} entries */
  const submit = async (entries) => {
    isActing = true;
    try {
      await act?.(entries);
      answer.resolve(true);
      dialog.close();
    } catch (error) {
      if (dialog.open) throw error;
      toastError(/** @type {Error} */ (error));
      answer.resolve(false);
    } finally {
      isActing = false;
    }
  };
  const buttons = h(
    "div.row.end",
    null,
    h("button", { type: "button", onclick: backOut }, "Cancel"),
    h(isDangerous ? "button.danger.solid" : "button.primary", null, agree),
  );
  draw(dialog, form(submit, h("h2", null, title), body, buttons));
  const open = new AbortController();
  addEventListener("hashchange", () => dialog.close(), { signal: open.signal });
  dialog.oncancel = (event) => isActing && event.preventDefault();
  dialog.onclose = () => {
    open.abort();
    dialog.remove();
    if (!isActing) answer.resolve(false);
  };
  document.body.append(dialog);
  dialog.showModal();
  return answer.promise;
}
