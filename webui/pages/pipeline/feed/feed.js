// The Agent feed tab: proposals, beside what was escalated, resolved or put in force.

import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import { link, linkWith } from "../../../core/router.js";
import { useStyles } from "../../../core/styles.js";
import { empty, shown } from "../../../parts/states.js";
import { proposalCard } from "../../../proposals/card.js";
import { happening } from "./happening.js";

/** @import { Shapes } from "../../../core/api.js" */
/** @import { Fields } from "../../../core/router.js" */

useStyles(import.meta.url);

// More than a journal keeps.
const ALL_PROPOSALS = 250;
const USUALLY_SHOWN = 20;
const EVERY = { every: 3000 };

class Feed extends Component {
  name = "";
  /** @type {Fields} */
  params = {};
  /** @type {Fields} */
  query = {};
  proposals = this.read(
    "/pipelines/{name}/proposals",
    () => ({ name: this.name, limit: ALL_PROPOSALS }),
    EVERY,
  );
  activity = this.read("/pipelines/{name}/activity", () => ({ name: this.name }), EVERY);
  #hasScrolled = false;

  /** @override */
  render() {
    const isBare =
      this.proposals.value?.proposals.length === 0 && this.activity.value?.events.length === 0;
    if (isBare || this.proposals.error?.code === "not_found") return howToBegin();
    const onchanged = () => Promise.all([this.proposals.refresh(), this.activity.refresh()]);
    const events = shown(this.activity, ({ events }) =>
      events.length
        ? h(
            "ol.card",
            null,
            events.map((event) => happening(event, this.name)),
          )
        : h("p.card.soft", null, "Escalated and resolved packets, and new versions, appear here."),
    );
    const proposals = shown(this.proposals, ({ proposals }) => this.#cards(proposals));
    return h(
      "div.sides",
      { onchanged },
      h("section.stack", null, h("h2", null, "Proposals"), proposals),
      h("section.stack", null, h("h2", null, "Activity"), events),
    );
  }

  /** @override */
  drawn() {
    if (this.#hasScrolled || !this.proposals.value) return;
    this.#hasScrolled = true;
    this.querySelector("article:has(pipo-proposal)")?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Shapes["ProposalSummary"][]} all */
  #cards(all) {
    const { id: open } = this.params;
    const listed = all.filter(
      (each, index) =>
        this.query.all || index < USUALLY_SHOWN || each.held_for_approval || each.id === open,
    );
    const cards = listed.map((each) => {
      const isOpen = each.id === open;
      const toggle = link(["p", this.name, "feed", ...(isOpen ? [] : [each.id])], this.query);
      return proposalCard(each, { isOpen, toggle });
    });
    const isGone = open && !all.some(({ id }) => id === open);
    return [
      isGone && h("p.notice.warn", null, "There is no such proposal. Only the newest are kept."),
      all.length ? cards : h("p.card.soft", null, "No change has been proposed."),
      listed.length < all.length &&
        h("a", { href: linkWith({ all: 1 }) }, `Show all ${all.length}`),
    ];
  }
}

customElements.define("pipo-feed", Feed);

function howToBegin() {
  return empty(
    "🤝",
    "No agent has been here yet",
    h(
      "p",
      null,
      "To let one propose changes, add a block like this to the pipeline, and ",
      h("a", { href: link(["agents"]) }, "connect an agent"),
      ".",
    ),
    h("pre", null, "agent:\n  control: true\n  edit: [errors]\n  verify: last 20"),
  );
}
