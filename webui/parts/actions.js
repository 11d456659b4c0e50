// Buttons and forms that ask the engine for something: once at a time, and with its error shown.

import { ApiError } from "../core/api.js";
import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { problem } from "./states.js";
import { toast, toastError } from "./toasts.js";

/** @import { Content } from "../core/dom.js" */
/** @typedef {Record<string, string>} Entries */
/** @typedef {(entries: Entries, form: HTMLFormElement) => Promise<unknown>} Submit */

/** For a field that takes a name, a path or code. */
export const VERBATIM = { autocapitalize: "off", spellcheck: "false" };

/** A mistake in what was typed, found before the engine is asked. */
export class Mistake extends Error {
  /** @param {string} message @param {string} [hint] */
  constructor(message, hint) {
    super(message);
    this.hint = hint;
  }
}

/** `h("button", { onclick: acting(() => post(…)) })`. @param {() => Promise<unknown>} act */
export function acting(act) {
  return async (/** @type {Event} */ event) => {
    const error = await attempt(/** @type {Element} */ (event.currentTarget), act);
    if (error) toastError(error);
  };
}

/**
 * A form, which keeps what was typed and shows the error if `submit` fails.
 * @param {Submit} submit
 * @param {...Content} content
 */
export function form(submit, ...content) {
  return h("pipo-form", { ".submit": submit, ".content": content });
}

/** @param {string} label @param {Content} control @param {Content} [help] */
export function field(label, control, help) {
  const labelled = h("label", null, h("span", null, label), control);
  return h("div.field", null, labelled, help && h("small", null, help));
}

/** @param {string} label for screen readers @param {() => string} text */
export function copyButton(label, text) {
  const onclick = acting(async () => {
    if (!navigator.clipboard) throw new Mistake("a browser copies only on https or localhost");
    await navigator.clipboard.writeText(text()).catch(() => {
      throw new Mistake("the browser refused to copy");
    });
    toast("Copied");
  });
  return h("button.quiet.small", { type: "button", "aria-label": label, onclick }, "Copy");
}

class Form extends Component {
  /** @type {Submit} */
  submit = async () => null;
  /** @type {Content} */
  content = null;
  /** @type {ApiError | Mistake | undefined} */
  error;

  /** @override */
  render() {
    const onsubmit = async (/** @type {SubmitEvent} */ event) => {
      event.preventDefault();
      const element = /** @type {HTMLFormElement} */ (event.target);
      const entries = Object.fromEntries(new FormData(element, event.submitter));
      const submit = () => this.submit(/** @type {Entries} */ (entries), element);
      this.update({ error: await attempt(element, submit) });
    };
    return h("form.stack", { onsubmit }, this.content, this.error && problem(this.error));
  }
}

customElements.define("pipo-form", Form);

/** Marked busy, not disabled, since that would drop the focus.
 * @param {Element} origin @param {() => Promise<unknown>} act
 * @returns {Promise<ApiError | Mistake | undefined>} */
async function attempt(origin, act) {
  if (origin.ariaBusy) return;
  origin.ariaBusy = "true";
  try {
    await act();
  } catch (error) {
    if (error instanceof ApiError || error instanceof Mistake) return error;
    throw error;
  } finally {
    origin.ariaBusy = null;
  }
}
