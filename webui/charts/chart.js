// One chart over time. Its legend gives the whole range, or the point under the pointer or keys.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";
import { heightOf, timeMarks, timeOf } from "./axes.js";
import { aboveZero, areaPath, canvas, linePath } from "./shapes.js";

useStyles(import.meta.url);

/**
 * @typedef {object} Line
 * @property {string} label
 * @property {number} hue
 * @property {(number | null)[]} values
 * @property {[string, number | null]} overall what the legend says of the whole range
 * @property {"filled" | "rare"} [look] a rare one is drawn only where it is above 0
 */
/**
 * @typedef {object} Plot
 * @property {string} title
 * @property {string} caption
 * @property {string} silence shown if every value is 0 or missing
 * @property {Line[]} lines
 * @property {(value: number) => string} exact
 * @property {(value: number) => string} short
 * @property {(most: number, least: number) => number[]} marks
 * @property {boolean} [addsUp] its last point is still growing, and is drawn dotted
 */

const MOST_SPELLED_OUT = 9_999_999;

/** @type {Record<string, number>} */
const MOVES = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  PageDown: -10,
  PageUp: 10,
  Home: -Infinity,
  End: Infinity,
};

/** @param {number} share */
const percent = (share) => `${(100 * share).toFixed(2)}%`;

class Chart extends Component {
  /** @type {Plot | undefined} */
  plot;
  /** @type {import("./axes.js").Timeline} */
  timeline = { start: 0, step: 1, length: 2 };
  /** The time that is read out, so that it stays as the chart moves on. @type {number | null} */
  chosenAt = null;

  /** @override */
  render() {
    const { plot, timeline } = this;
    if (!plot) return null;
    const index = this.#chosen();
    const all = plot.lines.flatMap(({ values }) => values.filter((value) => value !== null));
    const marks = plot.marks(Math.max(0, ...all), Math.min(...all));
    const scaled = plot.lines.map((line) => ({
      ...line,
      values: line.values.map((value) => value && heightOf(value, marks)),
    }));
    const isSilent = plot.lines.every(({ values, look }) =>
      values.every((value) => (look ? !value : value === null)),
    );
    const caption = index === null ? plot.caption : timeOf(timeline, index);
    return [
      h("header", null, h("h3", null, plot.title), h("small", null, caption)),
      legend(plot, index),
      h(
        "div.plot",
        this.#reader(plot, index ?? timeline.length - 1),
        marks.map((mark) =>
          h("div.level", { style: { bottom: percent(heightOf(mark, marks)) } }, [
            (!isSilent || !mark) && h("span", null, plot.short(mark)),
          ]),
        ),
        timeMarks(timeline).map(({ index, label }) =>
          h("span.time", { style: { left: this.#across(index) } }, label),
        ),
        isSilent
          ? h("span.silence", null, plot.silence)
          : canvas(
              timeline.length,
              scaled.map((line) => shapesOf(line, plot.addsUp)),
            ),
        index !== null &&
          h("div.cursor", { style: { left: this.#across(index) } }, dots(scaled, index)),
      ),
    ];
  }

  /** A slider, since that is what screen readers step through. @param {Plot} plot @param {number} index */
  #reader(plot, index) {
    const last = this.timeline.length - 1;
    const said = plot.lines.map(({ label, values }) => `${label} ${textOf(plot, values[index])}`);
    const point = (/** @type {PointerEvent} */ event) => {
      const box = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
      this.#choose(Math.round((last * (event.clientX - box.left)) / box.width));
    };
    const release = () => this.update({ chosenAt: null });
    return {
      role: "slider",
      tabindex: 0,
      "aria-label": `${plot.title} over time`,
      "aria-valuemin": 0,
      "aria-valuemax": last,
      "aria-valuenow": index,
      "aria-valuetext": `${timeOf(this.timeline, index)}: ${said.join(", ")}`,
      onpointerdown: point,
      onpointermove: point,
      onpointerleave: (/** @type {PointerEvent} */ event) =>
        event.pointerType === "touch" || release(),
      onfocus: () => this.#choose(index),
      onblur: release,
      onkeydown: (/** @type {KeyboardEvent} */ event) => {
        if (!(event.key in MOVES) || event.altKey || event.metaKey) return;
        event.preventDefault();
        this.#choose((this.#chosen() ?? last) + MOVES[event.key]);
      },
    };
  }

  #chosen() {
    const { start, step } = this.timeline;
    return this.chosenAt === null ? null : this.#within(Math.round((this.chosenAt - start) / step));
  }

  /** @param {number} index */
  #choose(index) {
    this.update({ chosenAt: this.timeline.start + this.#within(index) * this.timeline.step });
  }

  /** @param {number} index */
  #within(index) {
    return Math.min(Math.max(index, 0), this.timeline.length - 1);
  }

  /** @param {number} index */
  #across(index) {
    return percent(index / (this.timeline.length - 1));
  }
}

customElements.define("pipo-chart", Chart);

/** @param {Plot} plot @param {number | null} value */
export function textOf(plot, value) {
  return value === null ? "–" : plot.exact(value);
}

/** @param {number} hue */
function colour(hue) {
  return `var(--hue-${hue})`;
}

/** @param {Plot} plot @param {number | null} index */
function legend(plot, index) {
  const entries = plot.lines.map(({ label, hue, values, overall }) => {
    const [name, value] = index === null ? overall : [label, values[index]];
    const swatch = h("i", { style: { color: colour(hue) } });
    const text = value && value > MOST_SPELLED_OUT ? plot.short(value) : textOf(plot, value);
    return h("div", null, h("dt", null, swatch, name), h("dd", null, text));
  });
  return h("dl", null, entries);
}

/** @param {Line[]} scaled @param {number} index */
function dots(scaled, index) {
  return scaled.map(({ values, hue, look }) => {
    const height = values[index];
    const isDrawn = height !== null && !(look === "rare" && !height);
    return isDrawn && h("i", { style: { bottom: percent(height), color: colour(hue) } });
  });
}

/** @param {Line} scaled @param {boolean} [isGrowing] */
function shapesOf({ values, hue, look }, isGrowing) {
  const drawn = look === "rare" ? aboveZero(values.map(Number)) : values;
  const end = drawn.map((value, x) => (x < drawn.length - 2 ? null : value));
  const lone = drawn.map((value, x) => ((drawn[x - 1] ?? drawn[x + 1]) == null ? value : null));
  return h(
    "g",
    { style: { color: colour(hue) } },
    look === "filled" && h("path.area", { d: areaPath(drawn) }),
    h("path.line", { d: linePath(isGrowing ? drawn.slice(0, -1) : drawn) }),
    isGrowing && h("path.line.growing", { d: linePath(end) }),
    !look && h("path.line.lone", { d: linePath(lone) }),
  );
}
