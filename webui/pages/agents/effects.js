// What a pipeline can reach, by kind, with what can do most harm first.

import { h } from "../../core/dom.js";
import { capitalized } from "../../core/wording.js";
import { badge, emoji } from "../../parts/text.js";
import { quoted } from "../../source/unseen.js";

/** @typedef {import("../../core/api.js").Shapes["Effect"]} Effect */

/** @type {Record<string, string>} */
const PICTURES = {
  runs_programs: "⚙️",
  spends: "💸",
  calls_out: "📡",
  listens: "👂",
  writes_files: "✏️",
  reads_files: "📖",
  reads_secrets: "🔑",
  runs_functions: "🧩",
};

/** @param {Effect[]} reach */
export function effects(reach) {
  if (!reach.length) return h("p.soft", null, "Nothing outside Pipo.");
  const kinds = [...Map.groupBy(reach, ({ kind }) => kind)].map(([kind, each]) => [
    h("dt", null, emoji(PICTURES[kind] ?? "🔹"), " ", capitalized(kind.replaceAll("_", " "))),
    each.map(({ target, place, enforced }) =>
      h(
        "dd",
        null,
        h("span.mono", null, quoted(target)),
        h("small.row", null, quoted(place), !enforced && badge("warn", "only declared")),
      ),
    ),
  ]);
  const caveat =
    "Pipo has no hold on what is only declared: such code can do whatever you can, so read it.";
  return [
    h("dl.effects", null, kinds),
    reach.some(({ enforced }) => !enforced) && h("small", null, caveat),
  ];
}
