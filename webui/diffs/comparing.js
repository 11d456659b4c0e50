// A unified diff of two texts that the engine has not compared.

const CONTEXT = 3;
/** Past this many pairs of lines, all between the first change and the last counts as changed. */
const MOST_PAIRS = 4_000_000;

/** @typedef {{ name: string, text: string }} Side */

/** @param {Side} from @param {Side} to */
export function unifiedDiff(from, to) {
  const [before, after] = [from, to].map(({ text }) => text.replace(/\r?\n$/, "").split(/\r?\n/));
  const rows = signed(before, after);
  const diff = [`--- ${from.name}`, `+++ ${to.name}`];
  let [old, now, isSkipping] = [1, 1, true];
  rows.forEach((row, nth) => {
    const near = rows.slice(Math.max(nth - CONTEXT, 0), nth + CONTEXT + 1);
    const isShown = near.some((each) => each[0] !== " ");
    if (isShown && isSkipping) diff.push(`@@ -${old} +${now} @@`);
    if (isShown) diff.push(row);
    isSkipping = !isShown;
    if (row[0] !== "+") old += 1;
    if (row[0] !== "-") now += 1;
  });
  return diff.join("\n");
}

/** How many items two sequences share at their start, and then at their end.
 * @param {ArrayLike<string>} a @param {ArrayLike<string>} b */
export function sharedEnds(a, b) {
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < most && a[head] === b[head]) head += 1;
  while (head + tail < most && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail += 1;
  return [head, tail];
}

/** Every line behind its sign. @param {string[]} before @param {string[]} after */
function signed(before, after) {
  const [head, tail] = sharedEnds(before, after);
  const [a, b] = [before, after].map((lines) => lines.slice(head, lines.length - tail));
  const common = commonLengths(a, b);
  const rows = before.slice(0, head).map((line) => ` ${line}`);
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) {
      rows.push(` ${a[i++]}`);
      j += 1;
    } else if (j === b.length || (i < a.length && common(i + 1, j) >= common(i, j + 1))) {
      rows.push(`-${a[i++]}`);
    } else rows.push(`+${b[j++]}`);
  }
  return rows.concat(before.slice(before.length - tail).map((line) => ` ${line}`));
}

/** The length of the longest common subsequence from two places on.
 * @param {string[]} a @param {string[]} b @returns {(i: number, j: number) => number} */
function commonLengths(a, b) {
  if (a.length * b.length > MOST_PAIRS) return () => 0;
  const width = b.length + 1;
  const table = new Uint16Array((a.length + 1) * width);
  const at = (/** @type {number} */ i, /** @type {number} */ j) => table[i * width + j];
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      table[i * width + j] =
        a[i] === b[j] ? at(i + 1, j + 1) + 1 : Math.max(at(i + 1, j), at(i, j + 1));
    }
  }
  return at;
}
