// The first page: every pipeline, with those that need someone at the top.

import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { linkWith } from "../../core/router.js";
import { useStyles } from "../../core/styles.js";
import { count } from "../../core/wording.js";
import { figures } from "../../parts/figures.js";
import { shown } from "../../parts/states.js";
import { SteadyOrder } from "../../parts/steady-order.js";
import { andMore, MOST_ROWS, named, nameFilter, noMatch } from "./filter.js";
import { headings, rowsOf } from "./row.js";
import { isUp, totalOf, urgencyOf } from "./standing.js";
import { firstRun, waysToBegin } from "./starting.js";

useStyles(import.meta.url);

/** @import { Listed } from "./standing.js" */

/** @type {{ show?: string, label: string, holds: (pipeline: Listed) => boolean }[]} */
const VIEWS = [
  { label: "All", holds: () => true },
  { show: "attention", label: "Need attention", holds: (each) => urgencyOf(each) > 0 },
  { show: "running", label: "Running", holds: isUp },
  { show: "stopped", label: "Stopped", holds: (each) => !isUp(each) },
];

class Pipelines extends Component {
  /** @type {Record<string, string>} */
  query = {};
  listing = this.read("/pipelines", () => ({}), { every: 2000 });
  sparklines = this.read("/sparklines", () => ({}), { every: 5000 });
  /** @type {SteadyOrder<Listed>} */
  #order = new SteadyOrder();

  /** @override */
  render() {
    const hasSome = !!this.listing.value?.pipelines.length;
    return h(
      "div.stack",
      null,
      h("header.row.between", null, h("h1", null, "Pipelines"), hasSome && waysToBegin()),
      shown(this.listing, ({ pipelines }) =>
        hasSome ? [summary(pipelines), this.#list(pipelines)] : firstRun(),
      ),
    );
  }

  /** @param {Listed[]} all */
  #list(all) {
    const view = VIEWS.find(({ show }) => show === this.query.show) ?? VIEWS[0];
    const views = VIEWS.map((each) =>
      h(
        "a",
        { href: linkWith({ show: each.show }), "aria-current": each === view ? "true" : null },
        `${each.label} ${all.filter(each.holds).length}`,
      ),
    );
    const matching = named(all.filter(view.holds), this.query.name).sort(
      (a, b) => urgencyOf(b) - urgencyOf(a) || Number(isUp(b)) - Number(isUp(a)),
    );
    const recent = new Map(Object.entries(this.sparklines.value?.pipelines ?? {}));
    const rows = this.#order
      .of(matching, this.querySelector("table"))
      .slice(0, MOST_ROWS)
      .map((each) => rowsOf(each, recent.get(each.name)));
    return [
      h("div.row.between", null, [
        h("nav.segments", { "aria-label": "Which pipelines" }, views),
        nameFilter(this.query.name),
      ]),
      rows.length
        ? h("div.card.flush", null, h("table", null, h("thead", null, headings()), rows))
        : noMatch(),
      andMore(matching.length),
    ];
  }
}

customElements.define("pipo-pipelines", Pipelines);

/** @param {Listed[]} all */
function summary(all) {
  const dead = totalOf(all, ({ stats }) => stats?.dead_lettered);
  return figures({
    Running: [all.filter(isUp).length, h("small", null, ` of ${all.length}`)],
    "Packets a minute": count(totalOf(all, ({ stats }) => stats?.throughput_per_min)),
    Pending: count(totalOf(all, ({ stats }) => stats?.pending)),
    "Dead letters": h("span", { class: { "bad toned": dead > 0 } }, count(dead)),
  });
}
