// Places within a JSON value, as lists of keys.

/** @typedef {(string | number)[]} Keys */

const STEP = /\.([^.[]+)|\[(\d+|"(?:[^"\\]|\\.)*")\]/g;

/** Reads a path as the engine writes one: `data.lines[0]["unit price"]`.
 * @param {string} path @returns {Keys} */
export function keysOf(path) {
  return [...path.matchAll(STEP)].map(([, name, bracketed]) => name ?? JSON.parse(bracketed));
}

/** @param {any} value @param {Keys} keys @returns {unknown} undefined where there is nothing */
export function valueAt(value, keys) {
  return keys.reduce(
    (at, key) => (isNest(at) && Object.hasOwn(at, key) ? at[key] : undefined),
    value,
  );
}

/** A list or an object. @param {unknown} value @returns {value is Record<string | number, any>} */
export function isNest(value) {
  return typeof value === "object" && value !== null;
}
