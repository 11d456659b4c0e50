// A pipeline's throughput, backlog and latency. The address holds the range.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { here, linkWith } from "../core/router.js";
import { useStyles } from "../core/styles.js";
import { shown } from "../parts/states.js";
import { timeOf } from "./axes.js";
import { textOf } from "./chart.js";
import { plotsOf } from "./plots.js";

useStyles(import.meta.url);

const RANGES = /** @type {const} */ (["15m", "1h", "24h", "7d"]);
const SHORTEST_STEP_MS = 5000;

class Charts extends Component {
  name = "";
  hasTable = false;
  series = this.read(
    "/pipelines/{name}/series",
    () => ({ name: this.name, range: chosenRange() }),
    { every: SHORTEST_STEP_MS },
  );

  /** @override @param {AbortSignal} signal */
  start(signal) {
    addEventListener("hashchange", () => this.update(), { signal });
  }

  /** @override */
  render() {
    const ranges = RANGES.map((range) => {
      const current = range === chosenRange() ? "true" : null;
      return h("a", { href: linkWith({ range }), "aria-current": current }, range);
    });
    const picker = h("nav.segments", { "aria-label": "Range of the charts" }, ranges);
    return [
      h("div.row.between", null, h("h2", null, "Over time"), picker),
      h(
        "div.drawings",
        null,
        shown(this.series, (series) => this.#charts(series)),
      ),
    ];
  }

  /** @param {Parameters<typeof plotsOf>[0]} series */
  #charts(series) {
    const plots = plotsOf(series);
    const timeline = { start: series.start, step: series.step_ms, length: series.backlog.length };
    const ontoggle = (/** @type {ToggleEvent} */ event) =>
      this.update({ hasTable: event.newState === "open" });
    return [
      h(
        "div.columns",
        null,
        plots.map((plot) => h("pipo-chart.card", { ".plot": plot, ".timeline": timeline })),
      ),
      h(
        "details",
        { ontoggle, open: this.hasTable },
        h("summary", null, "Show as a table"),
        this.hasTable && table(plots, timeline),
      ),
    ];
  }
}

customElements.define("pipo-charts", Charts);

function chosenRange() {
  return RANGES.find((range) => range === here().query.range) ?? RANGES[0];
}

/** The newest first, without the times at which there was nothing.
 * @param {import("./chart.js").Plot[]} plots @param {import("./axes.js").Timeline} timeline */
function table(plots, timeline) {
  const columns = plots.flatMap((plot) => plot.lines.map((line) => ({ ...line, plot })));
  const rows = Array.from({ length: timeline.length }, (_, nth) => timeline.length - 1 - nth)
    .filter((index) => columns.some(({ values }) => values[index]))
    .map((index) =>
      h(
        "tr",
        { key: timeline.start + index * timeline.step },
        h("th.nowrap", { scope: "row" }, timeOf(timeline, index)),
        columns.map(({ plot, values }) => h("td.number", null, textOf(plot, values[index]))),
      ),
    );
  if (!rows.length) return h("p.soft", null, "Nothing happened in this time.");
  const heads = columns.map(({ label }) => h("th.number", null, label));
  return h(
    "section.card.flush",
    { tabindex: 0, "aria-label": "The charts' figures" },
    h("table", null, h("thead", null, h("tr", null, h("th", null, "From"), heads)), [
      h("tbody", null, rows),
    ]),
  );
}
