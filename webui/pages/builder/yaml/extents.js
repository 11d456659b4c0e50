// Which lines a key takes up, judged by indentation. It only guides the eye, and edits nothing.

/** @import { Token } from "../../../source/yaml.js" */
/** @typedef {{ first: number, last: number }} Extent both included, and counted from 0 */

/** A key inside `{…}` has the lines of the key around it.
 * @param {Token[][]} lines @param {readonly (string | number)[]} path @returns {Extent | null} */
export function extentOf(lines, path) {
  /** @type {Extent | null} */
  let found = null;
  for (const key of path) {
    /** @type {Extent | null} */
    const inner = extentWithin(lines, found, String(key));
    if (!inner) break;
    found = inner;
  }
  return found;
}

/** @param {Token[][]} lines @param {Extent | null} outer @param {string} key */
function extentWithin(lines, outer, key) {
  /** @type {Extent | null} */
  let found = null;
  let depth;
  for (let nth = outer ? outer.first + 1 : 0; nth <= (outer?.last ?? lines.length - 1); nth++) {
    const tokens = lines[nth];
    const said = tokens.find(({ text }) => text.trim());
    if (!said || said.kind === "comment") continue;
    const isKey = said.kind === "key" && said === tokens[1];
    if (isKey) depth ??= tokens[0].text.length;
    const isPeer = isKey && tokens[0].text.length === depth;
    if (found && isPeer) break;
    if (found) found.last = nth;
    else if (isPeer && said.text.replace(/^["']|["']$/g, "") === key)
      found = { first: nth, last: nth };
  }
  return found;
}
