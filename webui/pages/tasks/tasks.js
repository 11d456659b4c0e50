// The task manager: what each pipeline's processes use, with its controls beside that.

import "../../controls/controls.js";
import "../../shell/stop-engine.js";
import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { link, linkWith } from "../../core/router.js";
import { useStyles } from "../../core/styles.js";
import { count, size } from "../../core/wording.js";
import { figures } from "../../parts/figures.js";
import { empty, shown } from "../../parts/states.js";
import { SteadyOrder } from "../../parts/steady-order.js";
import { stateBadge } from "../../parts/text.js";
import { andMore, MOST_ROWS, named, nameFilter, noMatch } from "../pipelines/filter.js";
import { isUp, stateOf, totalOf } from "../pipelines/standing.js";

useStyles(import.meta.url);

/** @import { Listed } from "../pipelines/standing.js" */
/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} label
 * @property {(pipeline: Listed) => number | undefined} of
 * @property {(value: number) => import("../../core/dom.js").Content} show
 */

/** @param {number} cpu */
const percent = (cpu) => `${cpu.toFixed(1)}%`;

/** @type {Column[]} The first is what the rows are sorted by, unless another is chosen. */
const COLUMNS = [
  { key: "cpu", label: "CPU", of: (each) => each.resources?.cpu, show: gauge },
  { key: "memory", label: "Memory", of: (each) => each.resources?.rss, show: size },
  { key: "processes", label: "Processes", of: (each) => each.resources?.procs, show: count },
  { key: "rate", label: "Per minute", of: (each) => each.stats?.throughput_per_min, show: count },
  { key: "pending", label: "Pending", of: (each) => each.stats?.pending, show: count },
];

class Tasks extends Component {
  /** @type {Record<string, string>} */
  query = {};
  listing = this.read("/pipelines", () => ({}), { every: 2000 });
  /** @type {SteadyOrder<Listed>} */
  #order = new SteadyOrder();

  /** @override */
  render() {
    const begin = h("a", { href: link([]) }, "Start your first pipeline");
    return h(
      "div.stack",
      null,
      h("header.row.between", null, h("h1", null, "Tasks"), h("pipo-stop-engine")),
      shown(this.listing, ({ pipelines }) =>
        pipelines.length
          ? [summary(pipelines), this.#list(pipelines)]
          : h("div.card", null, empty("🧮", "Nothing to keep count of", begin)),
      ),
    );
  }

  /** @param {Listed[]} all */
  #list(all) {
    const by = COLUMNS.find(({ key }) => key === this.query.sort) ?? COLUMNS[0];
    const matching = named(all, this.query.name).sort(
      (a, b) => (by.of(b) ?? -1) - (by.of(a) ?? -1),
    );
    const rows = this.#order
      .of(matching, this.querySelector("tbody"))
      .slice(0, MOST_ROWS)
      .map((each) => row(each));
    const onchanged = () => this.listing.refresh();
    const table = h("table", { onchanged }, h("thead", null, headings(by)), h("tbody", null, rows));
    return [
      h("div.row.between", null, [
        h("small", null, "100% is one core. Rows keep their order while you point at them."),
        nameFilter(this.query.name),
      ]),
      rows.length ? h("div.card.flush", null, table) : noMatch(),
      andMore(matching.length),
    ];
  }
}

customElements.define("pipo-tasks", Tasks);

/** @param {Listed[]} all */
function summary(all) {
  const [cpu, memory, processes] = COLUMNS.map((column) => totalOf(all, column.of));
  return figures({
    Running: [all.filter(isUp).length, h("small", null, ` of ${all.length}`)],
    CPU: percent(cpu),
    Memory: [size(memory), memory > 0 && h("small", null, " at most")],
    Processes: count(processes),
  });
}

/** @param {Column} sortedBy */
function headings(sortedBy) {
  const sortable = COLUMNS.map(({ key, label }) =>
    h(
      "th.number",
      { "aria-sort": key === sortedBy.key ? "descending" : null },
      h("a", { href: linkWith({ sort: key }) }, label),
    ),
  );
  return h(
    "tr",
    null,
    h("th", null, "Pipeline"),
    h("th", null, "State"),
    h("th.number", null, "Pid"),
    sortable,
    h("th", null, h("span.for-screen-readers", null, "Controls")),
  );
}

/** @param {Listed} pipeline */
function row(pipeline) {
  const { name, pid } = pipeline;
  const cells = COLUMNS.map(({ label, of, show }) => {
    const value = of(pipeline);
    return h("td.number", { "data-label": label }, value === undefined ? "–" : show(value));
  });
  return h(
    "tr",
    { key: name },
    h("th", { scope: "row" }, h("a", { href: link(["p", name]) }, name)),
    h("td.state", null, stateBadge(stateOf(pipeline))),
    h("td.number.soft", { "data-label": "Pid" }, pid ?? "–"),
    cells,
    h("td.actions", null, h("pipo-controls", { ".pipeline": pipeline, ".isCompact": true })),
  );
}

/** @param {number} cpu */
function gauge(cpu) {
  const bar = h("i", { style: { width: `${Math.min(cpu, 100)}%` } });
  return [percent(cpu), h("span.gauge", null, bar)];
}
