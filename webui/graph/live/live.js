// The graph of a pipeline with its counters, and its packets on their way.

import "../viewport.js";
import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { linkWith } from "../../core/router.js";
import { useStyles } from "../../core/styles.js";
import { roughly } from "../../core/wording.js";
import { CARD } from "../cards.js";
import { layoutOf } from "../layout/layout.js";
import { modelOf } from "../model.js";
import { wires } from "../wires.js";
import { card } from "./card.js";
import { details } from "./details.js";
import { sendDots } from "./dots.js";
import { passedOf, trafficBetween } from "./traffic.js";

/** @import { Shapes } from "../../core/api.js" */
/** @import { ByEdge, Counted } from "./traffic.js" */

useStyles(import.meta.url);

const MOST_NODES = 300;
const MOST_SIGNPOSTS = 3;

class LiveGraph extends Component {
  name = "";
  /** Each new array counts as the next answer. @type {Counted[]} */
  nodes = [];
  /** @type {Shapes["Status"] | null} */
  status = null;
  /** @type {string | undefined} */
  selected;
  /** @type {Counted[] | undefined} */
  #taken;
  /** @type {string | undefined} */
  #shown;
  #shape = "";
  #layout = layoutOf(modelOf([]), CARD);
  /** @type {ByEdge} */
  #passed = new Map();
  /** @type {ByEdge} */
  #traffic = new Map();
  #areDotsDue = false;
  #isInView = false;

  /** @override @param {AbortSignal} signal */
  start(signal) {
    const observer = new IntersectionObserver((entries) => {
      this.#isInView = entries[entries.length - 1].isIntersecting;
    });
    observer.observe(this);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** @override */
  render() {
    if (this.nodes !== this.#taken) this.#take();
    const { name, nodes, status } = this;
    const selected = nodes.find(({ id }) => id === this.selected);
    const viewport = {
      ".label": `The steps of ${name}`,
      ".size": this.#layout,
      ".content": this.#drawing(selected?.id),
      ".sought": selected ? `[data-node="${CSS.escape(selected.id)}"]` : "",
    };
    return [
      h("div.row.heading", null, [
        h("h2.grow", null, "Flow"),
        nodes.length > MOST_NODES && h("small", null, `The first ${MOST_NODES} steps`),
        signposts(nodes),
      ]),
      h("pipo-viewport", viewport),
      selected && details(name, selected, status?.stats.latency[selected.id]),
    ];
  }

  /** @override */
  drawn() {
    const layer = this.#areDotsDue && this.querySelector(".dots");
    if (layer) sendDots(layer, this.#layout.wires, this.#isInView ? this.#traffic : new Map());
    this.#areDotsDue = false;
    const isNewlyChosen = this.selected !== this.#shown && this.contains(document.activeElement);
    if (isNewlyChosen) this.querySelector(".step-details")?.scrollIntoView({ block: "nearest" });
    this.#shown = this.selected;
  }

  #take() {
    const model = modelOf(this.nodes.slice(0, MOST_NODES));
    const shape = JSON.stringify(model);
    if (shape !== this.#shape) this.#layout = layoutOf(model, CARD);
    const passed = passedOf(this.nodes);
    this.#traffic = trafficBetween(this.#passed, passed);
    this.#areDotsDue = true;
    [this.#taken, this.#shape, this.#passed] = [this.nodes, shape, passed];
  }

  /** @param {string | undefined} selected */
  #drawing(selected) {
    const byId = new Map(this.nodes.map((node) => [node.id, node]));
    const down = new Set(this.status?.outages.map(({ step }) => step));
    const lines = wires(this.#layout, ({ id, from, to }) => ({
      lit: selected ? from === selected || to === selected : this.#traffic.has(id),
      faint: !this.#passed.get(id),
    }));
    const cards = this.#layout.boxes.map((box) => {
      const { id } = box.node;
      const about = { name: this.name, isSelected: id === selected, isDown: down.has(id) };
      return card(box, /** @type {Counted} */ (byId.get(id)), about);
    });
    return [lines, h("div.dots", { "aria-hidden": true }), cards];
  }
}

customElements.define("pipo-live-graph", LiveGraph);

/** In a large graph, the nodes with the most dead letters may be out of view. @param {Counted[]} nodes */
function signposts(nodes) {
  return nodes
    .filter((node) => node.dead_lettered)
    .sort((a, b) => b.dead_lettered - a.dead_lettered)
    .slice(0, MOST_SIGNPOSTS)
    .map(({ id, dead_lettered: dead }) => {
      const text = h("span.clipped", null, `${roughly(dead)} dead at ${id}`);
      return h("a.badge.bad", { key: id, href: linkWith({ node: id }) }, text);
    });
}
