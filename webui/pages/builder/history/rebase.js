// Carry an edit over to a value that changed while the edit was being made.

import { writeJson } from "../../../core/json.js";

/** @param {unknown} one @param {unknown} other */
export const isSame = (one, other) => one === other || writeJson(one) === writeJson(other);

/**
 * Where both changed the same thing, the newer value wins: it is what the text says.
 * @param {any} seen what the edit began from @param {any} edited @param {any} newer
 * @returns {any}
 */
export function rebase(seen, edited, newer) {
  if (isSame(seen, newer)) return edited;
  if (![seen, edited, newer].every(isMapping)) return newer;
  const [was, mine, theirs] = [seen, edited, newer].map((each) => new Map(Object.entries(each)));
  const oldKeys = [...was.keys()];
  const kept = [...theirs].map(([key, value], nth) => {
    const isRenamed = !was.has(key) && nth < oldKeys.length && !theirs.has(oldKeys[nth]);
    const old = isRenamed ? oldKeys[nth] : key;
    return [key, rebase(was.get(old), mine.get(old), value)];
  });
  const added = [...mine].filter(([key]) => !was.has(key) && !theirs.has(key));
  return Object.fromEntries([...kept, ...added].filter(([, value]) => value !== undefined));
}

/** @param {unknown} value */
function isMapping(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
