// The report of a proposal's dry run.

import { h } from "../core/dom.js";
import { link } from "../core/router.js";
import { count, plural } from "../core/wording.js";
import { badge } from "../parts/text.js";
import { quoted } from "../source/unseen.js";

/** @typedef {{ step: string, code: string, message: string }} Finding */
/** @typedef {{ packet_id: string, reasons?: Finding[], warnings?: Finding[] }} Replay */
/** @typedef {Record<"replayed" | keyof typeof TONES, number> & { packets: Replay[] }} Report */

const TONES = /** @type {const} */ ({
  passed: "good",
  filtered: "warn",
  diverged: "bad",
  skipped: "plain",
});
const MOST_FINDINGS = 20;

/** @param {import("../core/api.js").Shapes["Proposal"]} proposal */
export function dryRun({ pipeline, verification, verify, held_for_approval }) {
  const title = h("h3", null, "Dry run");
  if (!verification) {
    const note = verify
      ? `Not yet. Applying it first replays the ${verify} delivered packets.`
      : "None: no packet has been tried on this text.";
    return held_for_approval && h("div", null, title, h("p.soft", null, note));
  }
  const report = /** @type {Report} */ (/** @type {unknown} */ (verification));
  const outcomes = /** @type {(keyof typeof TONES)[]} */ (Object.keys(TONES))
    .filter((outcome) => report[outcome])
    .map((outcome) => badge(TONES[outcome], `${count(report[outcome])} ${outcome}`));
  const findings = /** @type {const} */ (["reasons", "warnings"]).flatMap((kind) =>
    report.packets.flatMap(({ packet_id, [kind]: found = [] }) =>
      found.map(({ step, code, message }) =>
        h(
          "li",
          null,
          h("a.mono", { href: link(["p", pipeline, "packets", packet_id]) }, packet_id),
          kind === "reasons" ? " diverged at " : " warns at ",
          h("code", null, step),
          " ",
          quoted(`${code}: ${message}`),
        ),
      ),
    ),
  );
  const more = findings.length - MOST_FINDINGS;
  return h(
    "div.stack.tight",
    null,
    h(
      "div.row",
      null,
      title,
      h("span.soft", null, `${plural(report.replayed, "packet")} replayed`),
      outcomes,
    ),
    findings.length > 0 && h("ul", null, findings.slice(0, MOST_FINDINGS)),
    more > 0 && h("small", null, `And ${count(more)} more.`),
  );
}
