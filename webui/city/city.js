// A pipeline as an isometric town: the stage that the builder and the overview both use.

import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";
import { Stage, selectorOf } from "../graph/stage.js";
import { ground, scenesOf } from "./art/ground.js";
import { disc, tile } from "./art/shapes.js";
import { colourOf, laneOf, outlineOf } from "./lanes.js";
import { afterMove, stepOn, withinReach } from "./plan/plots.js";
import { beside, CELL, LOT, lotOf, plotAt, seenCell } from "./plan/projection.js";
import { fitsInTown, MOST, townOf } from "./plan/town.js";
import { pictureOf, placed, portAt, siteOf } from "./site.js";
import { mayMove, parkCars, sendTour } from "./vehicles.js";

/** @import { Sketch } from "../core/dom.js" */
/** @import { Point } from "../graph/camera.js" */
/** @import { Block } from "../graph/stage.js" */
/** @import { Plot } from "./plan/projection.js" */
/** @import { Town } from "./plan/town.js" */

useStyles(new URL("tokens.js", import.meta.url).href);
useStyles(import.meta.url);

const CAR_EVERY_MS = 6000;
const RING = 47;
const TOO_LARGE = `The City has room for ${MOST.nodes} blocks and ${MOST.edges} wires. Choose Graph to see this pipeline.`;

export class City extends Stage {
  label = "The pipeline as a town";
  /** While a pipeline needs the processor, no car drives. */
  isCalm = false;
  /** Whether any of it is in the window. */
  isInView = false;
  /** @type {Town} */
  town = townOf(this.model, new Map());
  /** @type {unknown[]} */
  #builtFrom = [];
  /** @type {Sketch | null} */
  #still = null;
  /** @type {Map<string, Sketch>} */
  #scenes = new Map();
  /** @type {Map<string, { block: Block, shape: string, picture: ReturnType<typeof pictureOf> }>} */
  #steps = new Map();
  /** @type {ReturnType<typeof outlineOf>[]} */
  #outlines = [];
  /** @type {string[] | undefined} */
  #toured;
  #planned = "";
  #parked = "";
  #driveCar = () => {};

  /** @override @param {AbortSignal} signal */
  start(signal) {
    super.start(signal);
    const observer = new IntersectionObserver((entries) => {
      this.isInView = entries[entries.length - 1].isIntersecting;
    });
    observer.observe(this);
    const drive = () => this.isInView && !this.isCalm && mayMove() && this.#driveCar();
    const timer = setInterval(drive, CAR_EVERY_MS);
    signal.addEventListener("abort", () => {
      observer.disconnect();
      clearInterval(timer);
    });
  }

  /** @override @param {string} step @param {Point} by */
  moveStep(step, by) {
    this.#put(step, this.#plotAfter(step, by));
  }

  /** @override @param {string} step @param {Point} direction */
  nudgeStep(step, { x, y }) {
    const { plots } = this.town;
    this.#put(step, withinReach(plots, beside(/** @type {Plot} */ (plots.get(step)), x, y)));
    requestAnimationFrame(() => {
      const moved = this.querySelector(selectorOf({ step }));
      if (moved) this.viewport.reveal(moved);
    });
  }

  /** @override @param {string} step @param {Point} point */
  placeStep(step, point) {
    this.#put(step, this.#plotUnder(point));
  }

  /** @override */
  render() {
    if (this.model !== this.#builtFrom[0] || this.places !== this.#builtFrom[1]) this.#build();
    const lanes = this.isEditable
      ? { role: "group", "aria-label": "Lanes" }
      : { "aria-hidden": true };
    const content = h("div.town", { style: placed(this.town.origin) }, [
      this.#still,
      h("div.cars", { "aria-hidden": true }),
      h("svg.art.rings", { "aria-hidden": true }, this.#rings(), this.#landing()),
      h("svg.art.lanes", lanes, this.#lanes()),
      h("div.vans", { "aria-hidden": true }),
      h("div.sites", null, this.#sites()),
      h("svg.art.pulled", { "aria-hidden": true }, this.#pulled()),
    ]);
    const viewport = h("pipo-viewport", {
      ".label": this.label,
      ".size": this.town.size,
      ".content": content,
      ".sought": selectorOf(this.selection),
    });
    return [viewport, !fitsInTown(this.model) && h("p.notice.info.overgrown", null, TOO_LARGE)];
  }

  /** The viewport draws what it was handed just after this. @override */
  drawn() {
    queueMicrotask(() => {
      const [cars, vans] = [this.querySelector(".cars"), this.querySelector(".vans")];
      if (!cars || !vans) return;
      const parked = JSON.stringify(this.town.cars);
      if (parked !== this.#parked) this.#driveCar = parkCars(cars, this.town.cars);
      if (this.taken !== this.#toured && (this.taken.length || this.#toured?.length)) {
        vans.replaceChildren();
        const lanes = this.taken.flatMap((id) =>
          this.town.lanes.filter(({ edge }) => edge.id === id),
        );
        if (mayMove()) sendTour(vans, lanes);
      }
      [this.#parked, this.#toured] = [parked, this.taken];
    });
  }

  /** All that follows from the model and the places alone is worked out once. */
  #build() {
    this.#builtFrom = [this.model, this.places];
    const model = fitsInTown(this.model) ? this.model : { nodes: [], edges: [] };
    this.#plan(model);
    this.#steps = new Map(
      model.nodes.map((node) => {
        const block = { ...node, branches: node.branches ?? branchesOf(node.id, model.edges) };
        const shape = JSON.stringify([block.kind, block.uses, block.branches]);
        const old = this.#steps.get(block.id);
        const picture = old?.shape === shape ? old.picture : pictureOf(block);
        return [block.id, { block, shape, picture }];
      }),
    );
  }

  /** Typing a block's label gives a new model, but the same town.
   * @param {import("../graph/model.js").Model} model */
  #plan(model) {
    const planned = JSON.stringify([
      model.nodes.map(({ id }) => id),
      model.edges,
      [...this.places],
    ]);
    if (planned === this.#planned) return;
    this.#planned = planned;
    this.town = townOf(model, this.places);
    this.#scenes = scenesOf(this.town, this.#scenes);
    const still = [ground(this.town), [...this.#scenes.values()]];
    this.#still = h("svg.art.still", { "aria-hidden": true }, still);
    this.#outlines = this.town.lanes.map(outlineOf);
    this.querySelector(".vans")?.replaceChildren();
  }

  #sites() {
    const { aim, carried, isEditable, selection } = this;
    return [...this.town.lots].map(([id, lot]) => {
      const { block, picture } = this.#step(id);
      const by = carried?.step === id ? carried.by : null;
      const look = {
        chosen: selection?.step === id,
        carried: !!by,
        faded: !!aim && !aim.targets.has(id) && aim.from?.node !== id,
      };
      const at = beside(seenCell(lot), by?.x ?? 0, by?.y ?? 0);
      return siteOf(block, picture, { at, marks: this.marks.get(id) ?? {}, look, isEditable });
    });
  }

  #lanes() {
    const { aim, isEditable, selection } = this;
    const taken = new Set(this.taken);
    return this.town.lanes.map((lane, nth) => {
      const { id, from, to, branch } = lane.edge;
      const look = {
        chosen: selection?.edge === id,
        near: aim ? aim.over?.edge === id : selection?.step === from || selection?.step === to,
        faded: taken.size > 0 && !taken.has(id),
      };
      const colour = colourOf(this.#step(from).block, branch);
      return laneOf(lane, this.#outlines[nth], { colour, isEditable, look });
    });
  }

  #rings() {
    return [...this.town.lots].map(([id, { x, y }]) => {
      const tone = this.marks.get(id)?.problems?.tone;
      const isChosen = this.aim ? this.aim.over?.step === id : this.selection?.step === id;
      const lot = tile(x * CELL, y * CELL, LOT);
      return h("g", { key: id }, [
        (isChosen || this.aim?.targets.has(id)) &&
          h("path.plot", { class: { chosen: isChosen }, d: lot }),
        tone && h("path.ring", { class: tone, d: disc(x * CELL, y * CELL, RING) }),
      ]);
    });
  }

  /** The plot that a building or a new block would land on. */
  #landing() {
    const { aim, carried } = this;
    const brought = aim?.point && !aim.from && !aim.over && this.viewport.pointAt(aim.point);
    const plot = carried
      ? this.#plotAfter(carried.step, carried.by)
      : brought && this.#plotUnder(brought);
    if (!plot || (brought && stepOn(this.town.plots, plot))) return null;
    const { x, y } = lotOf(plot);
    return h("path.plot.chosen", { d: tile(x * CELL, y * CELL, LOT + 6) });
  }

  /** The lane that is being pulled from a port. */
  #pulled() {
    const { from, point, over } = this.aim ?? {};
    const [start, target] = [from?.node, over?.step].map((id) => this.town.lots.get(id ?? ""));
    if (!from || !start) return null;
    const { block } = this.#step(from.node);
    const port = portAt(block, from.branch);
    const a = beside(seenCell(start), port.x, port.y);
    const b = point ? this.#inPicture(this.viewport.pointAt(point)) : target && seenCell(target);
    if (!b) return null;
    const d = `M${a.x} ${a.y}Q${(a.x + b.x) / 2} ${Math.min(a.y, b.y) - 30} ${b.x} ${b.y}`;
    const style = { color: colourOf(block, from.branch) };
    return h(
      "g",
      { style },
      h("path.casing", { d }),
      h("path.paint", { d }),
      h("circle", { cx: b.x, cy: b.y, r: 6 }),
    );
  }

  /** @param {string} id */
  #step(id) {
    const step = this.#steps.get(id);
    if (!step) throw new Error(`the town has no step ${id}`);
    return step;
  }

  /** @param {Point} point in the drawing */
  #inPicture(point) {
    return beside(point, -this.town.origin.x, -this.town.origin.y);
  }

  /** @param {Point} point in the drawing */
  #plotUnder(point) {
    return withinReach(this.town.plots, plotAt(this.#inPicture(point)));
  }

  /** @param {string} step @param {Point} by */
  #plotAfter(step, by) {
    const lot = this.town.lots.get(step) ?? { x: 0, y: 0 };
    return withinReach(this.town.plots, plotAt(beside(seenCell(lot), by.x, by.y)));
  }

  /** The drawing begins at the outermost building, so the camera makes up for any change of that.
   * @param {string} step @param {Plot} plot */
  #put(step, plot) {
    const { plots, origin } = this.town;
    if (stepOn(plots, plot) === step) return;
    const { viewport } = this;
    viewport.pan(0, 0);
    this.keep(afterMove(this.places, plots, step, plot));
    requestAnimationFrame(() => {
      const now = this.town.origin;
      viewport.pan((origin.x - now.x) * viewport.scale, (origin.y - now.y) * viewport.scale);
    });
  }
}

customElements.define("pipo-city", City);

/** Without its definition, a route is known by the branches that are wired.
 * @param {string} step @param {import("../graph/model.js").Edge[]} edges */
function branchesOf(step, edges) {
  return [...new Set(edges.flatMap(({ from, branch }) => (from === step && branch) || []))];
}
