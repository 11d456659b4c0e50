// The blocks that can be added: clicked, or dragged onto the canvas.

import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import { useStyles } from "../../../core/styles.js";
import { followDrag } from "../../../graph/dragging.js";
import { looksOf } from "../../../graph/looks.js";
import { emoji, prose } from "../../../parts/text.js";
import { offersOf } from "../edits/offers.js";
import { Ghost } from "./ghost.js";
import { matching } from "./search.js";

/** @import { Canvas } from "../canvas/canvas.js" */
/** @import { Draft } from "../draft.js" */
/** @import { Offer } from "../edits/offers.js" */

useStyles(import.meta.url);

const SHELVES = { step: "Steps", input: "Inputs", output: "Outputs" };

class Palette extends Component {
  /** @type {Draft} */
  draft = /** @type {any} */ (undefined);
  search = "";
  areAgentsOpen = false;
  /** The agent whose obstacle is shown. @type {string | null} */
  explained = null;
  /** @type {Element | null} */
  #notice = null;

  /** @override @param {AbortSignal} signal */
  start(signal) {
    let { agents } = this.draft;
    const onChange = () => {
      if (agents !== this.draft.agents) this.update();
      agents = this.draft.agents;
    };
    this.draft.addEventListener("change", onChange, { signal });
    this.addEventListener("keydown", (event) => this.#onKey(event), { signal });
  }

  /** @override */
  render() {
    const found = matching(offersOf(this.draft.catalog, this.draft.agents), this.search);
    const shelves = Map.groupBy(found, shelfOf);
    const names = this.search.trim() ? [...shelves.keys()] : Object.keys(SHELVES);
    return [
      h("input", {
        type: "search",
        placeholder: "Search blocks",
        "aria-label": "Search blocks",
        ".value": this.search,
        oninput: (/** @type {any} */ { target }) => this.update({ search: target.value }),
        onkeydown: (/** @type {KeyboardEvent} */ { key }) =>
          key === "Enter" && this.search.trim() && found[0] && this.#pick(found[0]),
      }),
      !this.search.trim() && this.#jumps(),
      h("div.shelves", null, [
        names.map((name) => {
          const shelf = /** @type {keyof SHELVES} */ (name);
          return this.#shelf(SHELVES[shelf], shelves.get(shelf) ?? []);
        }),
        !found.length && h("p.soft", { role: "status" }, "No block matches. Try another word."),
      ]),
    ];
  }

  /** @override */
  drawn() {
    const notice = this.querySelector(".notice");
    if (notice !== this.#notice) notice?.scrollIntoView({ block: "nearest" });
    this.#notice = notice;
  }

  #jumps() {
    const jumps = Object.values(SHELVES).map((title, nth) => {
      const onclick = () => {
        const shelf = /** @type {HTMLElement} */ (this.querySelectorAll(".shelf")[nth]);
        shelf.parentElement?.scrollTo({ top: shelf.offsetTop });
      };
      const props = { type: "button", "aria-label": `Go to the ${title.toLowerCase()}`, onclick };
      return h("button.quiet.small", props, title);
    });
    return h("div.jumps", null, jumps);
  }

  /** @param {string} title @param {Offer[]} offers */
  #shelf(title, offers) {
    const agents = this.search.trim() ? [] : offers.filter(({ kind }) => kind === "agent");
    const rows = offers.map((offer) => {
      if (offer === agents[0]) return this.#agents(agents);
      return !agents.includes(offer) && this.#row(offer);
    });
    return h("div.shelf", { key: title, role: "group", "aria-label": title }, [
      h("h2", null, title),
      rows,
    ]);
  }

  /** @param {Offer[]} offers */
  #agents(offers) {
    const { emoji: picture, colour } = looksOf({ kind: "agent" });
    const ready = offers.filter(({ obstacle }) => !obstacle).length;
    const about = this.draft.agents ? `${ready} of ${offers.length} can run here` : "Ask a model";
    const props = {
      type: "button",
      "aria-description": about,
      "aria-expanded": this.areAgentsOpen,
      style: { "--colour": colour },
      onclick: () => this.update({ areAgentsOpen: !this.areAgentsOpen }),
    };
    return [
      h("button.offer.fold", props, [
        emoji(picture),
        h("strong", null, "Agents"),
        h("small", { "aria-hidden": true }, about),
      ]),
      this.areAgentsOpen &&
        h(
          "div.folded",
          null,
          offers.map((offer) => this.#row(offer)),
        ),
    ];
  }

  /** @param {Offer} offer */
  #row(offer) {
    const { kind, uses, title, description, obstacle } = offer;
    const looks = looksOf(offer);
    const isTwofold = kind === "tap" || kind === "transform";
    const noun = isTwofold || kind === "agent" ? kind : shelfOf(offer);
    const props = {
      type: "button",
      "aria-description": obstacle ? "It cannot run here. Press to hear why." : description,
      title: description,
      class: { hindered: obstacle },
      style: { "--colour": looks.colour },
      onclick: () => this.#pick(offer),
      onpointerdown: (/** @type {PointerEvent} */ press) => obstacle || this.#drag(press, offer),
    };
    return h("div", { key: `${kind}/${uses}` }, [
      h("button.offer", props, [
        emoji(looks.emoji),
        h("span.for-screen-readers", null, "Add "),
        h(
          "strong",
          null,
          title,
          h(isTwofold ? "span.kind" : "span.for-screen-readers", null, ` ${noun}`),
        ),
        h(
          "small",
          { "aria-hidden": true },
          obstacle ? "Cannot run here" : description.replaceAll("`", ""),
        ),
      ]),
      obstacle &&
        this.explained === uses &&
        h("div.notice.warn", { role: "alert" }, [
          h("strong", null, prose(obstacle.reason ?? "it cannot run here")),
          obstacle.hint && h("p", null, prose(obstacle.hint)),
        ]),
    ]);
  }

  get #canvas() {
    return /** @type {Canvas | null} */ (document.querySelector("pipo-canvas"));
  }

  /** @param {Offer} offer */
  #pick(offer) {
    const explained = offer.obstacle && this.explained !== offer.uses ? offer.uses : null;
    this.update({ explained });
    if (!offer.obstacle) this.#canvas?.add(offer);
  }

  /** @param {PointerEvent} press @param {Offer} offer */
  #drag(press, offer) {
    if (press.button !== 0) return;
    const ghost = new Ghost(offer);
    followDrag(press, {
      move: (point) => {
        ghost.show(point);
        this.#canvas?.hover(offer, point);
      },
      drop: (point) => {
        ghost.remove();
        this.#canvas?.add(offer, point);
      },
      cancel: () => {
        ghost.remove();
        this.#canvas?.takeAim(null);
      },
    });
  }

  /** Up and down walk the list, from the search box too. @param {KeyboardEvent} event */
  #onKey(event) {
    const turn = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!turn) return;
    event.preventDefault();
    const stops = /** @type {HTMLElement[]} */ ([...this.querySelectorAll("input, .offer")]);
    stops[stops.indexOf(/** @type {HTMLElement} */ (event.target)) + turn]?.focus();
  }
}

customElements.define("pipo-palette", Palette);

/** @param {Offer} offer @returns {keyof SHELVES} */
function shelfOf({ kind }) {
  return kind === "input" || kind === "output" ? kind : "step";
}
