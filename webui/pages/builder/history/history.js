// The states that undo and redo go through. The first is never forgotten.

/** @import { Revision } from "./revision.js" */

const MOST_STEPS = 500;

export class History {
  /** @type {Revision[]} */
  #steps;
  #at = 0;
  /** @type {unknown} */
  #merge;

  /** @param {Revision} first */
  constructor(first) {
    this.#steps = [first];
  }

  get now() {
    return this.#steps[this.#at];
  }

  /** @param {1 | -1} way */
  canGo(way) {
    return this.#at + way in this.#steps;
  }

  /** @param {1 | -1} way */
  go(way) {
    this.seal();
    if (this.canGo(way)) this.#at += way;
  }

  /** Whether a change with this key belongs to the last step. @param {unknown} merge */
  goesOn(merge) {
    return merge !== undefined && merge === this.#merge;
  }

  /** The next change begins a step of its own. */
  seal() {
    this.#merge = undefined;
  }

  /** @param {Revision} revision @param {unknown} [merge] */
  add(revision, merge) {
    this.#steps.splice(this.#at + (this.goesOn(merge) ? 0 : 1), Infinity, revision);
    if (this.#steps.length > MOST_STEPS) this.#steps.splice(1, 1);
    this.#at = this.#steps.length - 1;
    this.#merge = merge;
  }

  /** Forget a step that came to nothing. @param {Revision} revision */
  drop(revision) {
    const nth = this.#steps.indexOf(revision);
    if (nth < 1) return;
    this.#steps.splice(nth, 1);
    if (nth <= this.#at) this.#at -= 1;
    this.seal();
  }
}
