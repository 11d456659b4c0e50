// The pipelines that agents wrote. Each is decided on its own page, which shows its files.

import { h } from "../../core/dom.js";
import { link } from "../../core/router.js";
import { count, plural } from "../../core/wording.js";
import { badge, stateBadge } from "../../parts/text.js";
import { when } from "../../parts/time.js";
import { author } from "../../proposals/author.js";
import { quoted } from "../../source/unseen.js";

/** @typedef {import("../../core/api.js").Shapes["Approval"]} Approval */

const MOST_LISTED = 100;

/** @param {Approval} approval */
export function approvalBadge({ effective, changed }) {
  const state =
    effective === "pending"
      ? badge("warn", h("i.dot"), "waits for approval")
      : stateBadge(effective);
  return [state, changed && badge("info", "edited on disk")];
}

/** @param {Approval[]} approvals */
export function written(approvals) {
  const rows = approvals.slice(0, MOST_LISTED).map((each) => {
    const { name, by, reason, files, requested_at } = each;
    const isPending = each.effective === "pending";
    const label = isPending ? "Review" : "Files";
    const open = {
      href: link(["agents", name]),
      "aria-label": `${label} ${name}`,
      class: { primary: isPending },
    };
    return h(
      "li",
      { key: name },
      h(
        "div",
        null,
        h("div.row", null, h("strong", null, name), approvalBadge(each)),
        isPending && reason && h("p", null, quoted(reason)),
        h(
          "small",
          null,
          author(by, "agent"),
          ` · ${plural(files.length, "file")} · `,
          when(requested_at),
        ),
      ),
      h("a.button.small", open, label),
    );
  });
  const more = approvals.length - MOST_LISTED;
  return [
    rows.length > 0 && h("ul.card.entries", null, rows),
    more > 0 &&
      h(
        "small",
        null,
        `And ${count(more)} more, which `,
        h("code", null, "pipo approvals"),
        " lists.",
      ),
  ];
}
