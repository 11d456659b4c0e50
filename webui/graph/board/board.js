// The Graph stage: cards that can be put anywhere, and the wires between them.

import { h } from "../../core/dom.js";
import { useStyles } from "../../core/styles.js";
import { CARD } from "../cards.js";
import { along, pathOf } from "../layout/curves.js";
import { layoutOf } from "../layout/layout.js";
import { nameOfEdge, Stage, selectorOf } from "../stage.js";
import { wires } from "../wires.js";
import { arranged } from "./arrangement.js";
import { blockAt, heightOf } from "./block.js";
import { entryOf, portAt, reaching, rewired } from "./lines.js";

/** @import { Point } from "../camera.js" */
/** @import { Box, Wire } from "../layout/layout.js" */
/** @import { Edge } from "../model.js" */
/** @import { Places } from "../places.js" */
/** @import { Plan } from "../stage.js" */

useStyles(import.meta.url);

const NUDGE = 16;
/** A card that is let go this close to level with another is made level with it. */
const SNAP = 8;

class Board extends Stage {
  #layout = layoutOf(this.model, CARD);
  /** @type {Map<string, Box>} */
  #boxes = new Map();
  #size = { width: 1, height: 1 };
  /** @type {{ model?: Plan, places?: Places }} */
  #arrangedFor = {};

  /** @override */
  render() {
    this.#arrange();
    const boxes = new Map(this.#boxes);
    const carried = this.carried && this.#moved(this.carried.step, this.carried.by);
    if (carried) boxes.set(carried.node.id, carried);
    const lines = rewired(this.#layout, boxes);
    const taken = new Set(this.taken);
    const content = [
      wires({ ...this.#layout, wires: lines }, (edge) => this.#lookOf(edge, taken)),
      [...boxes.values()].map((box) => blockAt(box, this)),
      this.isEditable && this.#grips(lines),
      this.#pulled(),
    ];
    return h("pipo-viewport", {
      class: { aiming: this.aim },
      ".label": "Blocks and wires",
      ".size": this.#size,
      ".content": content,
      ".sought": selectorOf(this.selection),
    });
  }

  /** @override @param {string} step @param {Point} by */
  moveStep(step, by) {
    const box = this.#moved(step, by);
    if (box) this.#put(step, box);
  }

  /** @override @param {string} step @param {Point} direction */
  nudgeStep(step, { x, y }) {
    const box = this.#boxes.get(step);
    if (box) this.#put(step, { x: box.x + x * NUDGE, y: box.y + y * NUDGE });
  }

  /** @override @param {string} step @param {Point} point */
  placeStep(step, { x, y }) {
    this.#put(step, { x: x - CARD.width / 2, y: y - CARD.height / 2 });
  }

  #arrange() {
    const { model, places } = this;
    if (model !== this.#arrangedFor.model) {
      // A branch is named on its route's card, and not on its wire.
      const edges = model.edges.map((edge) => (edge.isLoop ? edge : { ...edge, label: null }));
      this.#layout = layoutOf({ ...model, edges }, CARD, heightOf);
    } else if (places === this.#arrangedFor.places) {
      return;
    }
    this.#arrangedFor = { model, places };
    this.#boxes = arranged(this.#layout, places);
    const boxes = [...this.#boxes.values()];
    const corner = cornerOf(boxes);
    // A step without a place may have gone left of all others.
    const [left, top] = [Math.min(corner.x, 0), Math.min(corner.y, 0)];
    for (const box of boxes) Object.assign(box, { x: box.x - left, y: box.y - top });
    this.#size = {
      width: Math.max(1, ...boxes.map(({ x, width }) => x + width)),
      height: Math.max(1, ...boxes.map(({ y, height }) => y + height)),
    };
  }

  /** @param {string} step @param {Point} by */
  #moved(step, by) {
    const box = this.#boxes.get(step);
    if (!box) return undefined;
    const others = [...this.#boxes.values()].filter((other) => other !== box);
    const snapped = (/** @type {number} */ at, /** @type {number[]} */ lines) =>
      lines.find((line) => Math.abs(line - at) < SNAP) ?? Math.round(at);
    const [columns, rows] = [
      others.map(({ x }) => x),
      others.map(({ y, height }) => y + (height - box.height) / 2),
    ];
    return { ...box, x: snapped(box.x + by.x, columns), y: snapped(box.y + by.y, rows) };
  }

  /** From now on all stay where they are. The drawing begins at the outermost of them, so the
   * camera makes up for any change of that. @param {string} step @param {Point} place */
  #put(step, place) {
    const all = new Map(/** @type {Places} */ (this.#boxes)).set(step, place);
    const corner = cornerOf([...all.values()]);
    const { viewport } = this;
    viewport.pan(0, 0);
    this.keep(
      new Map([...all].map(([id, { x, y }]) => [id, { x: x - corner.x, y: y - corner.y }])),
    );
    requestAnimationFrame(() => viewport.pan(corner.x * viewport.scale, corner.y * viewport.scale));
  }

  /** @param {Edge} edge @param {Set<string>} taken */
  #lookOf({ id, from, to }, taken) {
    const { step, edge } = (this.aim ? this.aim.over : this.selection) ?? {};
    const isNear = !taken.size && !this.aim && (from === step || to === step);
    const chosen = id === edge;
    return { lit: chosen || isNear, chosen, taken: taken.has(id), faint: taken.size > 0 };
  }

  /** A wire is held anywhere along it by a pointer, and at its knob by the keyboard. @param {Wire[]} lines */
  #grips(lines) {
    const knobs = lines.map(({ edge, curves }) => {
      const { x, y } = along(curves, 2)[1];
      return h("button.knob", {
        key: edge.id,
        type: "button",
        "data-edge": edge.id,
        "aria-label": nameOfEdge(edge),
        "aria-current": this.selection?.edge === edge.id ? "true" : null,
        class: { labelled: edge.isLoop },
        style: { left: `${x}px`, top: `${y}px` },
      });
    });
    const paths = lines.map(({ edge, curves }) =>
      h("path", { key: edge.id, "data-edge": edge.id, d: pathOf(curves) }),
    );
    return [knobs, h("svg.wires.grips", { "aria-hidden": true }, paths)];
  }

  #pulled() {
    const { from, point, over, targets } = this.aim ?? {};
    const start = from && this.#boxes.get(from.node);
    if (!start) return null;
    const target = over?.step && targets?.has(over.step) && this.#boxes.get(over.step);
    const end = target ? entryOf(target) : point && this.viewport.pointAt(point);
    if (!end) return null;
    const d = pathOf(reaching(portAt(start, from.branch), end));
    return h("svg.wires.pulled", { "aria-hidden": true, class: { landing: target } }, [
      h("path", { d }),
      h("circle", { cx: end.x, cy: end.y, r: 4 }),
    ]);
  }
}

customElements.define("pipo-board", Board);

/** @param {Point[]} points */
function cornerOf(points) {
  return { x: Math.min(...points.map(({ x }) => x)), y: Math.min(...points.map(({ y }) => y)) };
}
