// Unsaved edits, kept in this browser for each file.

import { recall, remember } from "../../../core/remembered.js";

/**
 * @typedef {object} Kept
 * @property {string | null} hash of the file that they were made to; null if it was new
 * @property {string} source
 * @property {Record<string, any>} [value] an edit that the text had not caught up with
 */

const NEW_NAMES = "builder:new";

/** @param {string} file @returns {Kept | undefined} */
export function keptFor(file) {
  const kept = recall(`draft:${file}`);
  return typeof kept?.source === "string" ? kept : undefined;
}

/** Says whether the browser took it. @param {string} file @param {Kept} [kept] */
export function keep(file, kept) {
  if (remember(`draft:${file}`, kept)) return true;
  // Older edits must not come back as if they were the last.
  remember(`draft:${file}`, undefined);
  return false;
}

/** The text of edits that had to give way. @param {string} file
 * @returns {string | undefined} */
export function displacedFor(file) {
  return recall(`displaced:${file}`);
}

/** @param {string} file @param {string} [source] */
export function keepDisplaced(file, source) {
  remember(`displaced:${file}`, source);
}

/** The names under which new pipelines were begun, and not yet saved. @returns {string[]} */
export function begunNames() {
  return [recall(NEW_NAMES) ?? []].flat();
}

/** @param {string} name @param {boolean} isBegun */
export function noteBegun(name, isBegun) {
  const others = begunNames().filter((each) => each !== name);
  remember(NEW_NAMES, isBegun ? [name, ...others] : others);
}
