// Changed copies of mappings. The order of keys is the order of lines in the file, so it is kept.

/** @typedef {Record<string, any>} Mapping */

/** Anything else counts as empty. @param {any} value @returns {Mapping} */
export function mappingOf(value) {
  return typeof value === "object" && value && !Array.isArray(value) ? value : {};
}

/** A new key goes before the first of `later` that is there, or else last.
 * @param {unknown} mapping @param {string} key @param {unknown} value @param {string[]} [later]
 * @returns {Mapping} */
export function withKey(mapping, key, value, later = []) {
  const entries = Object.entries(mappingOf(mapping));
  const own = entries.findIndex(([each]) => each === key);
  if (own >= 0) return Object.fromEntries(entries.with(own, [key, value]));
  const next = entries.findIndex(([each]) => later.includes(each));
  return Object.fromEntries(entries.toSpliced(next < 0 ? entries.length : next, 0, [key, value]));
}

/** @param {unknown} mapping @param {...string} keys @returns {Mapping} */
export function without(mapping, ...keys) {
  const entries = Object.entries(mappingOf(mapping));
  return Object.fromEntries(entries.filter(([key]) => !keys.includes(key)));
}

/** @param {Mapping} mapping @param {string} from @param {string} to @returns {Mapping} */
export function renamedKey(mapping, from, to) {
  const entries = Object.entries(mapping);
  return Object.fromEntries(entries.map(([key, value]) => [key === from ? to : key, value]));
}

/** @param {unknown} mapping @param {string[]} path @param {(was: Mapping) => Mapping} change
 * @returns {Mapping} */
export function changedAt(mapping, [key, ...rest], change) {
  const was = mappingOf(mapping);
  return key === undefined ? change(was) : withKey(was, key, changedAt(was[key], rest, change));
}

/** `stem`, or else `stem_2` and so on. @param {string} stem @param {string[]} taken */
export function freshName(stem, taken) {
  let name = stem;
  for (let nth = 2; taken.includes(name); nth++) name = `${stem}_${nth}`;
  return name;
}
