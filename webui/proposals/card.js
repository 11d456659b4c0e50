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
  const heading = h(
    "div.row",
    null,
    isUndecided(proposal)
      ? badge(isHeld ? "warn" : "plain", h("i.dot"), isHeld ? "held" : "outdated")
      : stateBadge(state),
    namesPipeline && h("a", { href: link(["p", pipeline, "feed"]) }, pipeline),
    h(
      "small",
      null,
      author(proposal.author, proposal.author_kind),
      ` on v${proposal.base_version} · `,
      when(proposal.created_at),
    ),
    h("span.grow"),
    changeSize(proposal),
    h(
      "a.button.small",
      { href: toggle, "aria-expanded": isOpen, class: { primary: isHeld && !isOpen } },
      label,
    ),
  );
  const paths = changed_paths.length > 0 && h("small.mono", null, quoted(changed_paths.join(", ")));
  return h(
    "article.card.stack.proposal-card",
    { key: id },
    h("div.stack.tight", null, heading, h("strong", null, quoted(proposal.reason)), paths),
    isOpen &&
      h("pipo-proposal.stack", { key: `${state} ${isHeld}`, ".name": pipeline, ".proposalId": id }),
  );
}
