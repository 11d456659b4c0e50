// Laying a wire on any stage: by a drag from a port, or by choosing a port and then a block.

import { followDrag } from "../../../graph/dragging.js";
import { partOf, portOf, selectorOf } from "../../../graph/stage.js";
import { verdictsOn } from "../edits/wiring.js";

/** @import { Point } from "../../../graph/camera.js" */
/** @import { Source } from "../../../graph/model.js" */
/** @import { Aim } from "../../../graph/stage.js" */
/** @import { Verdict } from "../edits/wiring.js" */
/** @import { Canvas } from "./canvas.js" */

/** @type {Record<string, number | undefined>} */
const TURNS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

export class Wiring {
  /** @type {Map<string, Verdict>} */
  verdicts = new Map();
  /** Whether a port has been chosen, and no button is held. */
  isWaiting = false;
  #canvas;

  /** It hears of events before the stage does. @param {Canvas} canvas @param {AbortSignal} signal */
  constructor(canvas, signal) {
    this.#canvas = canvas;
    const early = { signal, capture: true };
    canvas.addEventListener("pointerdown", (event) => this.#onPress(event), early);
    canvas.addEventListener("click", (event) => this.#onClick(event), early);
    canvas.addEventListener("keydown", (event) => this.#onKey(event), early);
    canvas.addEventListener("pointermove", (event) => this.#onHover(event), { signal });
    canvas.addEventListener("focusin", (event) => this.#onFocus(event), { signal });
  }

  end() {
    this.isWaiting = false;
    this.#canvas.takeAim(null);
  }

  /** @param {Source} from @returns {Aim} */
  #aimFrom(from) {
    this.verdicts = verdictsOn(this.#canvas.draft.value, from);
    const targets = [...this.verdicts].filter(([, { refusal }]) => !refusal).map(([id]) => id);
    return { from, targets: new Set(targets), point: null, over: null };
  }

  /** @param {PointerEvent} press */
  #onPress(press) {
    const from = portOf(press.target);
    if (this.isWaiting && partOf(press.target)?.step) press.preventDefault();
    if (!from || press.button !== 0 || this.isWaiting) return;
    press.preventDefault();
    const aim = this.#aimFrom(from);
    followDrag(press, {
      move: (point) => this.#canvas.takeAim({ ...aim, point, over: this.#under(point) }, true),
      drop: (point) => this.#land(from, this.#under(point)?.step),
      cancel: () => this.end(),
    });
  }

  /** A wire that is brought back to its port is not meant as a loop. @param {Point} point */
  #under(point) {
    const from = portOf(document.elementFromPoint(point.x, point.y));
    const step = this.#canvas.stage?.foundAt(point)?.step;
    return step && from?.node !== (this.#canvas.aim?.from?.node ?? step) ? { step } : null;
  }

  /** @param {Event} event */
  #onClick(event) {
    const { target } = event;
    const [from, port] = [this.isWaiting && this.#canvas.aim?.from, portOf(target)];
    if (!(target instanceof Element && target.closest(".lens") && (from || port))) return;
    event.preventDefault();
    if (from) {
      this.#land(from, port?.node === from.node ? undefined : partOf(target)?.step);
    } else if (port) {
      this.isWaiting = true;
      this.#canvas.takeAim(this.#aimFrom(port));
      /** @type {HTMLElement} */ (target.closest("[data-port]")).focus({ preventScroll: true });
    }
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const turn = TURNS[event.key];
    if (event.key === "Enter" || event.key === " ") return this.#onClick(event);
    if (!this.isWaiting) return;
    if (turn) this.#turn(turn);
    else if (event.key === "Escape") this.end();
    else return;
    event.preventDefault();
  }

  /** On to the next block that would take the wire. @param {number} turn */
  #turn(turn) {
    const { aim, stage } = this.#canvas;
    const ids = [...this.verdicts.keys()];
    const now = ids.indexOf(aim?.over?.step ?? aim?.from?.node ?? "");
    const round = [...ids.slice(now + 1), ...ids.slice(0, now)];
    const order = [...(turn > 0 ? round : round.toReversed()), ids[now]];
    const step = order.find((id) => aim?.targets.has(id));
    const element = step && stage?.querySelector(selectorOf({ step }));
    if (element) /** @type {HTMLElement} */ (element).focus({ preventScroll: true });
  }

  /** @param {PointerEvent} event */
  #onHover({ clientX: x, clientY: y }) {
    const { aim } = this.#canvas;
    if (!this.isWaiting || !aim) return;
    this.#canvas.takeAim({ ...aim, point: { x, y }, over: this.#under({ x, y }) });
  }

  /** @param {FocusEvent} event */
  #onFocus({ target }) {
    const { aim } = this.#canvas;
    if (!this.isWaiting || !aim) return;
    const step = !portOf(target) && partOf(target)?.step;
    this.#canvas.takeAim({ ...aim, point: null, over: step ? { step } : null });
  }

  /** @param {Source} from @param {string | undefined} to */
  #land(from, to) {
    this.end();
    if (to) this.#canvas.wire(from, to);
  }
}
