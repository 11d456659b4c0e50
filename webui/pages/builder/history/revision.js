// One state of a draft. It begins as a text, a value or a command, and the engine gives the rest.

import { isSame, rebase } from "./rebase.js";

/** @import { PostArgs, Shapes } from "../../../core/api.js" */
/** @typedef {Omit<Shapes["CheckedDraft"], "created"> & { created?: string[] }} Answer */
/** @typedef {Record<string, any>} Value */
/** @typedef {Pick<PostArgs<"/builder/check">, "rename" | "fix">} Command */
/**
 * @typedef {object} Origin
 * @property {Revision} base
 * @property {Value} [seen] of an edit: the value of `base` as it was shown then
 * @property {Command} [command]
 */

export class Revision {
  /** @type {Answer | undefined} */
  answer;
  /** Why it could not be made. @type {Error | undefined} */
  refusal;
  /** Whether `source` is its own, and not just the last that is known. */
  isWritten = true;
  /** @type {Origin | undefined} */
  origin;

  /** @param {string} source @param {Value} value the last good one, until it has its own */
  constructor(source, value) {
    this.source = source;
    this.value = value;
  }

  get isBroken() {
    return this.answer?.pipeline === null;
  }

  /**
   * An edit that goes on from another is written into the same text as that was. So a field that
   * is emptied and filled again keeps its place and its comment.
   * @param {Value} value @param {boolean} goesOn
   */
  edited(value, goesOn) {
    const shared = this.origin?.seen && (goesOn || !this.isWritten) && this.origin;
    return this.#next(value, shared || { base: this, seen: this.value });
  }

  /** @param {Command} command */
  commanded(command) {
    return this.#next(this.value, { base: this, command });
  }

  /** The revision that the engine must see before it can see this one. @returns {Revision} */
  get due() {
    if (this.isWritten || !this.origin) return this;
    const { base } = this.origin;
    if (!base.refusal) return base.answer ? this : base.due;
    if (base.isWritten || !base.origin) return this;
    this.origin = { ...this.origin, base: base.origin.base };
    return this.due;
  }

  /** What to ask the engine. Null if there is no sound text to change. */
  question() {
    if (this.isWritten || !this.origin) return { source: this.source };
    const { base, seen, command } = this.origin;
    if (!base.answer) return null;
    if (command) return { source: base.source, ...command };
    if (base.isBroken) return null;
    this.value = rebase(seen, this.value, base.value);
    this.origin = { base, seen: base.value };
    return { pipeline: this.value, base: base.source };
  }

  /** @param {Answer} answer */
  take(answer) {
    if (!this.isWritten) this.source = answer.source;
    [this.answer, this.isWritten, this.refusal] = [answer, true, undefined];
    if (answer.pipeline && !isSame(answer.pipeline, this.value)) this.value = answer.pipeline;
    // Nothing more goes on from its base, and a chain of them would outlast the history.
    if (this.origin) this.origin.base.origin = undefined;
  }

  /** @param {Value} value @param {Origin} origin */
  #next(value, origin) {
    return Object.assign(new Revision(this.source, value), { origin, isWritten: false });
  }
}
