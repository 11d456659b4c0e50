// One cause of dead letters: what went wrong, where, how often, and what to do about it.

import { h } from "../../../core/dom.js";
import { go, linkWith } from "../../../core/router.js";
import { count, roughly } from "../../../core/wording.js";
import { badge, emoji, prose } from "../../../parts/text.js";
import { when } from "../../../parts/time.js";
import { deadLetters, deedButtons } from "./deeds.js";
import "./letters.js";

/** @import { Shapes } from "../../../core/api.js" */
/** @import { Fields } from "../../../core/router.js" */
/** @import { Desk } from "./deeds.js" */
/** @typedef {Shapes["DlqGroup"]} Group */
/** @typedef {{ message?: string, hint?: string, type?: string, code?: string, status?: number,
 *   where?: string, attempts?: number }} Failure */

/** The id of a group of various messages ends in those that it leaves out, and so may change.
 * @param {string} id */
export const keyOf = (id) => id.split("-")[0];

/** @param {Group} group @param {Desk} desk @param {Fields} query */
export function groupCard(group, desk, query) {
  const key = keyOf(group.id);
  const isOpen = keyOf(query.group ?? "") === key;
  const failure = /** @type {Failure} */ (group.sample.error ?? {});
  const toggle = () => go(linkWith({ group: isOpen ? null : key, after: null }), { replace: true });
  const choice = {
    which: { group: group.id },
    count: group.count,
    oldestVersion: group.oldest_version,
    cause: `${group.node}: ${group.pattern ? failure.message?.slice(0, 200) : "various messages"}`,
  };
  const title = h(
    "button.title",
    { type: "button", "aria-expanded": isOpen, onclick: toggle },
    h("span.message", null, !group.pattern && h("em", null, "Various, such as "), failure.message),
  );
  return h(
    "section.card.flush.cause",
    { key, class: { open: isOpen } },
    h(
      "header",
      null,
      h(
        "div.tally",
        { title: deadLetters(group.count) },
        group.count < 10_000 ? count(group.count) : roughly(group.count),
        h("span.for-screen-readers", null, " dead letters"),
      ),
      h(
        "div.about",
        null,
        h("h3", null, title),
        facts(group, failure, desk),
        failure.hint && h("p.hint", null, emoji("💡"), h("span", null, prose(failure.hint))),
      ),
      deedButtons(desk, choice, { whose: `the group at ${group.node}`, look: ".small" }),
    ),
    isOpen && h("pipo-dlq-letters", { ".desk": desk, ".group": group, ".olderThan": query.after }),
  );
}

/** @param {Group} group @param {Failure} failure @param {Desk} desk */
function facts(group, failure, desk) {
  const kind = failure.status ? `HTTP ${failure.status}` : (failure.type ?? failure.code);
  return h(
    "div.row.soft.traits",
    null,
    h("span", null, "at ", h("code", null, group.node)),
    kind && badge("plain", kind),
    group.pattern && failure.where && h("code", null, failure.where),
    group.oldest_version < desk.version && badge("info", `since v${group.oldest_version}`),
    group.count === 1
      ? when(group.last_at)
      : h("span", null, "latest: ", when(group.last_at), " · first: ", when(group.first_at)),
  );
}
