// JSON in which an integer beyond 2^53 is a BigInt, and so keeps its digits both ways.

/** @type {((text: string) => unknown) | undefined} */
const rawJSON = /** @type {any} */ (JSON).rawJSON;

export const keepsDigits = rawJSON !== undefined;

/** Throws a SyntaxError. @param {string} text @returns {any} */
export function readJson(text) {
  // A reviver makes parsing many times slower.
  return JSON.parse(text, /\d{16}|\d[eE]\+?\d{3}/.test(text) ? exactly : undefined);
}

/** @param {unknown} value @param {number} [indent] @returns {string} */
export function writeJson(value, indent) {
  return JSON.stringify(
    value,
    (_, each) => (typeof each === "bigint" ? rawJSON?.(String(each)) : each),
    indent,
  );
}

/** @param {string} _key @param {unknown} value @param {{ source?: string }} [context] */
function exactly(_key, value, { source = "" } = {}) {
  if (typeof value !== "number" || Number.isSafeInteger(value)) return value;
  if (/^-?\d+$/.test(source)) return BigInt(source);
  if (!Number.isFinite(value)) throw new SyntaxError(`The number ${source} is too large`);
  return value;
}
