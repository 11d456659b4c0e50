// Read a unified diff into lines that know their numbers on both sides.

/** @import { Line } from "../source/listing.js" */

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;

/** @param {string} diff @returns {{ from: string, to: string, lines: Line[] }} */
export function readUnified(diff) {
  // Only the first two are headers: a removed line may begin with `--` too.
  const [from = "", to = "", ...rows] = diff.replace(/\n$/, "").split("\n");
  /** @type {Line[]} */
  const lines = [];
  let [before, after] = [1, 1];
  for (const row of rows) {
    const hunk = HUNK.exec(row);
    const text = row.slice(1);
    if (hunk) {
      const skipped = Number(hunk[1]) - before;
      if (skipped > 0)
        lines.push({ numbers: [null, null], kind: "skipped", text: `${skipped} unchanged` });
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
    } else if (row[0] === "+") lines.push({ numbers: [null, after++], kind: "added", text });
    else if (row[0] === "-") lines.push({ numbers: [before++, null], kind: "removed", text });
    else lines.push({ numbers: [before++, after++], text });
  }
  return { from: from.slice(4), to: to.slice(4), lines };
}
