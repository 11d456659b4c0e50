// The editing surface: it shows a draft on the chosen stage, and turns gestures there into edits.

import "../../../graph/board/board.js";
import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import { writeJson } from "../../../core/json.js";
import { recall, remember } from "../../../core/remembered.js";
import { useStyles } from "../../../core/styles.js";
import { copyPlaces, followRename } from "../../../graph/places.js";
import { partOf, Stage } from "../../../graph/stage.js";
import { chosenStage, stageSwitch } from "../../../graph/switch.js";
import { lazy } from "../../../parts/lazy.js";
import { prose } from "../../../parts/text.js";
import { marksOf, planOf } from "../edits/plan.js";
import { Refusal } from "../edits/refusal.js";
import { addBlock, layWire, removeSelected } from "./acts.js";
import { FIRST_USE, noteOn } from "./guidance.js";
import { Rim } from "./rim.js";
import { Wiring } from "./wiring.js";

/** @import { Point } from "../../../graph/camera.js" */
/** @import { Source } from "../../../graph/model.js" */
/** @import { Aim, Plan, Selection } from "../../../graph/stage.js" */
/** @import { Draft } from "../draft.js" */
/** @import { Offer } from "../edits/offers.js" */
/** @import { Note } from "./guidance.js" */

useStyles(import.meta.url);

const CITY = { tag: "pipo-city", load: () => import("../../../city/city.js") };
const MOST_NODES = 300;
const NOTE_MS = 5000;
const KEYS_COUNT_IN = "body, pipo-canvas *, pipo-palette button";
const KNOWS_HOW = "builder:knows-how";
/** @type {string[]} */
const NO_EDGES = [];

export class Canvas extends Component {
  /** @type {Draft} */
  draft = /** @type {any} */ (undefined);
  /** @type {Aim | null} */
  aim = null;
  /** What the last gesture came to. @type {Note | null} */
  note = null;
  /** @type {Wiring | undefined} */
  #wiring;
  #rim = new Rim(() => this.update());
  /** @type {Plan} */
  #plan = { nodes: [], edges: [] };
  /** @type {{ value?: unknown, shape?: string, file?: string, isCity?: boolean }} */
  #planned = {};
  #marked = { shape: "", marks: new Map() };
  #isCut = false;

  get stage() {
    const stage = this.querySelector("pipo-board, pipo-city");
    return stage instanceof Stage ? stage : undefined;
  }

  /** @override @param {AbortSignal} signal */
  start(signal) {
    this.#wiring = new Wiring(this, signal);
    this.draft.addEventListener("change", () => this.update(), { signal });
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
    this.addEventListener("wheel", (event) => this.#onWheel(event), { signal, passive: false });
    signal.addEventListener("abort", () => this.#rim.follow(undefined, null));
  }

  /** @override */
  render() {
    const isCity = chosenStage("builder") === "city";
    this.#replan(isCity);
    const { file, selection, trial } = this.draft;
    const props = {
      ".model": this.#plan,
      ".placesKey": file,
      ".selection": selection,
      ".marks": this.#marks(),
      ".taken": trial?.edges ?? NO_EDGES,
      ".isEditable": true,
      ".aim": this.aim,
      onchoose: (/** @type {CustomEvent} */ { detail }) => this.draft.select(detail),
    };
    const tool = (/** @type {string} */ text, /** @type {() => void} */ onclick) =>
      h("button.small", { type: "button", onclick }, text);
    return [
      h("div.bar.row", null, [
        stageSwitch("builder", () => this.#wiring?.end()),
        this.#isCut && h("small", null, `The first ${MOST_NODES} blocks`),
        h("span.grow"),
        selection && tool(`Delete ${selection.edge ? "wire" : "block"}`, () => this.#remove()),
        tool("Tidy up", () => this.stage?.tidy()),
      ]),
      isCity ? lazy(CITY, props) : h("pipo-board.block", props),
      h("div.guidance", { role: "status" }, this.#guidance()),
    ];
  }

  /** A block from the palette is over the page. @param {Offer} offer @param {Point} point */
  hover(offer, point) {
    if (!this.#holds(point)) return this.takeAim(null);
    const isNode = offer.kind !== "input" && offer.kind !== "output";
    const targets = new Set(this.#plan.nodes.map(({ id }) => id));
    const found = isNode ? (this.stage?.foundAt(point) ?? null) : null;
    const over = found?.step === "output" ? null : found;
    this.takeAim({ from: null, point, targets, over }, true);
  }

  /** @param {Offer} offer @param {Point} [point] where in the window it was dropped */
  add(offer, point) {
    this.#wiring?.end();
    if (point && !this.#holds(point)) return;
    const { stage, draft } = this;
    const found = point && stage?.foundAt(point);
    const ground = point && !found && stage?.viewport.pointAt(point);
    this.#attempt(() => {
      const known = this.#plan.nodes.map(({ id }) => id);
      const id = addBlock(draft, offer, found ?? draft.selection);
      if (ground && stage) stage.placeStep(id, ground);
      else if (!known.includes(id)) stage?.forget(id);
      return `Added ${id}`;
    });
  }

  /** @param {Source} from @param {string} to */
  wire(from, to) {
    this.#attempt(() => {
      layWire(this.draft, from, to);
      return `Wired ${from.node} to ${to}`;
    });
  }

  /** @param {Aim | null} aim @param {boolean} [isDragged] */
  takeAim(aim, isDragged = false) {
    this.#rim.follow(this.stage?.viewport, isDragged && aim ? aim.point : null);
    this.update({ aim });
  }

  /** The stage is handed a new model only when the drawing would differ. A building shows no
   * settings. @param {boolean} isCity */
  #replan(isCity) {
    const { value, file } = this.draft;
    const was = this.#planned;
    if (was.file && was.file !== file) copyPlaces(was.file, file);
    if (value === was.value && file === was.file && isCity === was.isCity) return;
    const { nodes, edges } = planOf(value, { hasGists: !isCity });
    const shape = writeJson([file, nodes, edges]);
    this.#planned = { value, shape, file, isCity };
    if (shape === was.shape) return;
    const shown = nodes.slice(0, MOST_NODES);
    const ids = new Set(shown.map(({ id }) => id));
    followRename(file, this.#plan.nodes, shown);
    this.#plan = { nodes: shown, edges: edges.filter((it) => ids.has(it.from) && ids.has(it.to)) };
    this.#isCut = shown.length < nodes.length;
    if (this.#wiring?.isWaiting) this.#wiring.end();
  }

  /** The same map for as long as it says the same. */
  #marks() {
    const marks = marksOf(this.#plan, this.draft.diagnostics, this.draft.trial?.outcomes);
    const shape = JSON.stringify([...marks]);
    if (shape !== this.#marked.shape) this.#marked = { shape, marks };
    return this.#marked.marks;
  }

  #guidance() {
    const aimed = this.aim && this.#wiring && noteOn(this.aim, this.#wiring.verdicts, this.#plan);
    const isNew = !recall(KNOWS_HOW) || !this.#plan.nodes.length;
    const note = aimed ?? this.note ?? (isNew ? FIRST_USE : null);
    if (!note) return null;
    const onclick = () => {
      remember(KNOWS_HOW, true);
      this.update();
    };
    return h("p", { class: note.isSpokenOnly ? "for-screen-readers" : note.tone }, [
      h("span", null, prose(note.text)),
      note === FIRST_USE && !recall(KNOWS_HOW) && h("button.small", { onclick }, "Got it"),
    ]);
  }

  /** @param {() => string} act gives what a screen reader is told */
  #attempt(act) {
    /** @type {Note} */
    let note;
    try {
      if (this.draft.isBroken) throw new Refusal("The YAML has an error. Mend it there first.");
      note = { tone: "plain", text: act(), isSpokenOnly: true };
      remember(KNOWS_HOW, true);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      note = { tone: "bad", text: error.message };
    }
    this.update({ note });
    setTimeout(() => this.note === note && this.update({ note: null }), NOTE_MS);
  }

  /** The focus would go with the element. @param {Selection} [part] */
  #remove(part = this.draft.selection) {
    if (!part) return;
    /** @type {HTMLElement | null} */ (this.querySelector(".lens"))?.focus({ preventScroll: true });
    this.#attempt(() => {
      removeSelected(this.draft, part);
      return `Removed ${part.step ?? "the wire"}`;
    });
  }

  /** A block that was just added is selected while the focus is still in the palette.
   * @param {KeyboardEvent} event */
  #onKey(event) {
    const { target } = event;
    const isOurs = target instanceof Element && target.matches(KEYS_COUNT_IN);
    if (!isOurs || event.defaultPrevented || this.aim) return;
    const part = this.draft.selection ?? partOf(target);
    if (event.key === "Escape") this.draft.select(null);
    else if (["Delete", "Backspace"].includes(event.key)) this.#remove(part);
    else return;
    event.preventDefault();
  }

  /** Where the page has nothing to scroll, the wheel moves the drawing. @param {WheelEvent} event */
  #onWheel(event) {
    if (event.defaultPrevented || document.documentElement.scrollHeight > innerHeight) return;
    event.preventDefault();
    this.stage?.viewport.pan(0, -event.deltaY);
  }

  /** @param {Point} point in the window */
  #holds({ x, y }) {
    return this.contains(document.elementFromPoint(x, y));
  }
}

customElements.define("pipo-canvas", Canvas);
