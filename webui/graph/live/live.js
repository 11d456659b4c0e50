// The graph of a pipeline with its counters, and its packets on their way.

import "../viewport.js";
import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { linkWith } from "../../core/router.js";
import { useStyles } from "../../core/styles.js";
import { roughly } from "../../core/wording.js";
import { lazy } from "../../parts/lazy.js";
import { CARD } from "../cards.js";
import { layoutOf } from "../layout/layout.js";
import { modelOf } from "../model.js";
import { chosenStage, stageSwitch } from "../switch.js";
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
const CITY = { tag: "pipo-live-city", load: () => import("../../city/live.js") };

class LiveGraph extends Component {
  name = "";
  /** Under which the places of its buildings are kept. */
  file = "";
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
  #model = modelOf([]);
  #layout = layoutOf(this.#model, CARD);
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
    return [
      h("div.row.heading", null, [
        h("h2.grow", null, "Flow"),
        nodes.length > MOST_NODES && h("small", null, `The first ${MOST_NODES} steps`),
        signposts(nodes),
        stageSwitch("overview", () => this.update()),
      ]),
      chosenStage("overview") === "city" ? this.#city(selected?.id) : this.#graph(selected?.id),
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
    if (shape !== this.#shape) [this.#model, this.#layout] = [model, layoutOf(model, CARD)];
    const passed = passedOf(this.nodes);
    this.#traffic = trafficBetween(this.#passed, passed);
    this.#areDotsDue = true;
    [this.#taken, this.#shape, this.#passed] = [this.nodes, shape, passed];
  }

  get #down() {
    return new Set(this.status?.outages.map(({ step }) => step));
  }

  /** @param {string | undefined} selected */
  #city(selected) {
    const props = {
      ".name": this.name,
      ".file": this.file,
      ".model": this.#model,
      ".nodes": this.nodes,
      ".traffic": this.#traffic,
      ".down": this.#down,
      ".selected": selected,
    };
    return lazy(CITY, props, this.file);
  }

  /** @param {string | undefined} selected */
  #graph(selected) {
    return h("pipo-viewport", {
      ".label": `The steps of ${this.name}`,
      ".size": this.#layout,
      ".content": this.#drawing(selected),
      ".sought": selected ? `[data-node="${CSS.escape(selected)}"]` : "",
    });
  }

  /** @param {string | undefined} selected */
  #drawing(selected) {
    const byId = new Map(this.nodes.map((node) => [node.id, node]));
    const down = this.#down;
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
