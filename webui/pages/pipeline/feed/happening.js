// An escalation, a resolution or a new version, in words.

import { h } from "../../../core/dom.js";
import { link } from "../../../core/router.js";
import { emoji } from "../../../parts/text.js";
import { when } from "../../../parts/time.js";
import { author } from "../../../proposals/author.js";
import { quoted } from "../../../source/unseen.js";

/** @typedef {import("../../../core/api.js").Shapes["Activity"]["events"][number]} JournalEvent */

/** @type {Record<string, string>} */
const RESOLUTIONS = { retry: "retried", dead_letter: "dead-lettered", drop: "dropped" };
const LONGEST_NOTE = 300;

/** @param {JournalEvent} event @param {string} name the pipeline's */
export function happening(event, name) {
  const { picture, words, note } = told(event, name);
  const brief = note?.length > LONGEST_NOTE ? `${note.slice(0, LONGEST_NOTE)}…` : note;
  return h(
    "li",
    { key: event.seq },
    emoji(picture),
    h(
      "div.stack",
      null,
      h("p", null, words),
      brief && h("p.soft", null, quoted(brief)),
      h("small", null, when(event.at)),
    ),
  );
}

/** @param {JournalEvent} event @param {string} name */
function told({ type, packet_id, node, detail }, name) {
  const facts = /** @type {Record<string, any>} */ (detail ?? {});
  if (type === "version.applied") {
    const version = h(
      "a",
      { href: link(["p", name, "versions", facts.version]) },
      `v${facts.version}`,
    );
    const words = [
      author(facts.author ?? "someone", facts.author_kind),
      " put ",
      version,
      " in force",
    ];
    return { picture: "🌱", words, note: facts.reason };
  }
  const packet = h("a.mono", { href: link(["p", name, "packets", packet_id ?? ""]) }, packet_id);
  if (type === "packet.resolved") {
    const words = [
      author(facts.by ?? "someone", facts.by_kind),
      ` ${RESOLUTIONS[facts.action] ?? "resolved"} `,
      packet,
    ];
    return { picture: "✅", words, note: facts.reason };
  }
  const step = node && [" at ", h("code", null, node.replace(/^\$/, ""))];
  const note =
    facts.error?.message ?? (facts.reason === "stall" ? "The pipeline was jammed." : null);
  return { picture: "🙋", words: [packet, " was escalated", step], note };
}
