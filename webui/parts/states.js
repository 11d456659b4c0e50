// What stands in for content that is loading, missing or failed.

import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";
import { explained } from "./errors.js";
import { emoji } from "./text.js";

useStyles(import.meta.url);

/** @import { Content } from "../core/dom.js" */

/**
 * A reading's content. If a refresh fails, the error stands above the last answer.
 * @template T
 * @param {import("../core/reading.js").Reading<T>} reading
 * @param {(value: T) => Content} show
 * @returns {Content}
 */
export function shown({ value, error }, show) {
  return [error && problem(error), value === undefined ? !error && loading() : show(value)];
}

export function loading() {
  return h("div.loading", { role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"));
}

/** @param {import("./errors.js").Failure} error @param {...Content} more */
export function problem(error, ...more) {
  return h("div.notice.bad", { role: "alert" }, explained(error), more);
}

/** @param {string} picture an emoji @param {string} title @param {...Content} next what to do */
export function empty(picture, title, ...next) {
  return h("div.empty", null, emoji(picture), h("h2", null, title), next);
}
