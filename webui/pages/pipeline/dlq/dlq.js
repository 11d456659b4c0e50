// A pipeline's dead letters, by cause.

import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import { link, linkWith } from "../../../core/router.js";
import { useStyles } from "../../../core/styles.js";
import { count, plural } from "../../../core/wording.js";
import { empty, problem, shown } from "../../../parts/states.js";
import { SteadyOrder } from "../../../parts/steady-order.js";
import { deadLetters, deedButtons } from "./deeds.js";
import { groupCard, keyOf } from "./group.js";

useStyles(import.meta.url);

/** @import { Got, Shapes } from "../../../core/api.js" */
/** @import { Fields } from "../../../core/router.js" */

const EVERY_MS = 30_000;
// Grouping reads every letter, so the more there are, the less often a new count is followed.
const REST_MS_A_LETTER = 0.1;

class Dlq extends Component {
  name = "";
  pipeline = /** @type {Got<"/pipelines/{name}">} */ ({});
  /** @type {Fields} */
  query = {};
  /** @type {SteadyOrder<{ name: string, group: Shapes["DlqGroup"] }>} */
  #order = new SteadyOrder();
  #askedAt = performance.now();
  #groups = this.read(
    "/pipelines/{name}/dlq/groups",
    () => (this.pipeline.stats ? { name: this.name } : null),
    { every: EVERY_MS },
  );

  /** @override */
  render() {
    const { stats, fault } = this.pipeline;
    if (!stats) return fault ? problem(fault) : this.#nothing();
    return h(
      "div.stack",
      { tabindex: -1 },
      this.#waiting(stats),
      shown(this.#groups, (answer) => (answer.total ? this.#causes(answer) : this.#nothing())),
    );
  }

  /** @override */
  drawn() {
    const { stats, version } = this.pipeline;
    const { value: known, error } = this.#groups;
    const hasNews =
      known && (stats?.dead_lettered !== known.total || (version ?? 0) > (known.version ?? 0));
    const rest = 1000 + (known?.total ?? 0) * REST_MS_A_LETTER;
    if ((hasNews || error?.isPassing) && performance.now() - this.#askedAt > rest) {
      this.#refresh();
    }
  }

  async #refresh() {
    this.#askedAt = Number.POSITIVE_INFINITY;
    await this.#groups.refresh();
    this.#askedAt = performance.now();
  }

  async #afterDeed() {
    this.fire("changed");
    await this.#refresh();
    // The button that had the focus may have gone with its letters.
    if (document.activeElement === document.body) {
      this.querySelector("div")?.focus({ preventScroll: true });
    }
  }

  /** @param {Got<"/pipelines/{name}/dlq/groups">} answer */
  #causes({ groups, total, as_of, version }) {
    const desk = {
      name: this.name,
      version: version ?? 1,
      asOf: as_of,
      canAct: this.pipeline.state === "running",
      isPaused: this.pipeline.paused_reason !== null,
      changed: () => this.#afterDeed(),
    };
    const leftOut = total - groups.reduce((sum, group) => sum + group.count, 0);
    const oldestVersion = leftOut ? 1 : Math.min(...groups.map((group) => group.oldest_version));
    const everything = { which: { all: /** @type {const} */ (true) }, count: total, oldestVersion };
    const causes = leftOut ? `over ${count(groups.length)} causes` : plural(groups.length, "cause");
    const { node } = this.query;
    const chosen = groups.filter((group) => !node || stepOf(group) === node);
    const named = chosen.map((group) => ({ name: keyOf(group.id), group }));
    return [
      h(
        "div.row.between",
        null,
        h("h2", null, deadLetters(total), h("span.soft", null, ` with ${causes}`)),
        !node && deedButtons(desk, everything, { suffix: " all" }),
      ),
      node &&
        h(
          "p.notice.info",
          null,
          h(
            "span",
            null,
            chosen.length ? "Showing only those at " : "None are listed at ",
            h("code", null, node),
            ". ",
            h("a", { href: linkWith({ node: null }) }, "Show every step"),
          ),
        ),
      !desk.canAct && h("p.notice.plain", null, "Start the pipeline to replay or purge them."),
      this.#order.of(named, this).map(({ group }) => groupCard(group, desk, this.query)),
      leftOut > 0 && h("p.soft", null, `Smaller groups hold ${deadLetters(leftOut)} more.`),
    ];
  }

  /** @param {{ escalated: number, blocked: number }} stats */
  #waiting(stats) {
    const links = /** @type {const} */ (["escalated", "blocked"])
      .filter((state) => stats[state])
      .map((state) => {
        const href = link(["p", this.name, "packets"], { state });
        return h("a", { href }, plural(stats[state], `${state} packet`));
      });
    const [first, second] = links;
    return (
      first &&
      h(
        "div.notice.warn",
        null,
        h("p", null, "Waiting for a decision: ", first, second && [" and ", second]),
      )
    );
  }

  #nothing() {
    return empty(
      "📭",
      "No dead letters",
      h("p", null, "Packets that fail for good wait here, ready to be replayed."),
      h("a.button", { href: link(["p", this.name, "packets"]) }, "See the packets"),
    );
  }
}

customElements.define("pipo-dlq", Dlq);

/** The graph draws the check as part of the output. @param {Shapes["DlqGroup"]} group */
function stepOf({ node }) {
  return node === "delivered" ? "output" : node;
}
