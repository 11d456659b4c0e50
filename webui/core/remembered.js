// What this browser keeps from visit to visit. It may refuse, so nothing depends on it.

import { readJson, writeJson } from "./json.js";

/** @param {string} key @returns {any} undefined if nothing is kept */
export function recall(key) {
  try {
    return readJson(localStorage.getItem(`pipo:${key}`) ?? "");
  } catch {
    return undefined;
  }
}

/** Says whether it was kept. @param {string} key @param {unknown} value undefined forgets it */
export function remember(key, value) {
  try {
    if (value === undefined) localStorage.removeItem(`pipo:${key}`);
    else localStorage.setItem(`pipo:${key}`, writeJson(value));
    return true;
  } catch {
    return false;
  }
}
