// A proposal in a list. It can be decided only once it is open, and its diff is in view.

import { h } from "../core/dom.js";
import { link } from "../core/router.js";
import { useStyles } from "../core/styles.js";
import { changeSize } from "../diffs/diff.js";
import { badge, stateBadge } from "../parts/text.js";
import { when } from "../parts/time.js";
import { quoted } from "../source/unseen.js";
import { author } from "./author.js";
import { isUndecided } from "./proposal.js";

useStyles(import.meta.url);

/**
 * @param {import("../core/api.js").Shapes["ProposalSummary"]} proposal
 * @param {{ isOpen: boolean, toggle: string, namesPipeline?: boolean }} view `toggle` is the
 *   address at which it is open if it is closed, and closed if it is open
 */
export function proposalCard(proposal, { isOpen, toggle, namesPipeline }) {
  const { id, pipeline, state, held_for_approval: isHeld, changed_paths } = proposal;
  const label = isOpen ? "Close" : isHeld ? "Review" : "Details";
  const standing = isUndecided(proposal)
    ? badge(isHeld ? "warn" : "plain", h("i.dot"), isHeld ? "held" : "outdated")
    : stateBadge(state);
  const owner =
    namesPipeline && h("strong", null, h("a", { href: link(["p", pipeline, "feed"]) }, pipeline));
  const by = author(proposal.author, proposal.author_kind);
  const summary = h(
    "div.stack",
    null,
    h(
      "div.row",
      null,
      owner,
      standing,
      changeSize(proposal),
      h("small.mono", null, quoted(changed_paths.join(", "))),
    ),
    h("p", null, quoted(proposal.reason)),
    h("small", null, by, ` · on v${proposal.base_version} · `, when(proposal.created_at)),
  );
  const opener = { href: toggle, "aria-expanded": isOpen, class: { primary: isHeld && !isOpen } };
  const whole = { key: `${state} ${isHeld}`, ".name": pipeline, ".proposalId": id };
  return h(
    "article.card.stack.proposal-card",
    { key: id },
    h("header", null, summary, h("a.button.small", opener, label)),
    isOpen && h("pipo-proposal.stack", whole),
  );
}
