// One answer from the engine, kept fresh. A request never overlaps or outlives the next.

import { ApiError } from "./api.js";
import { writeJson } from "./json.js";

const RETRY_MS = 2000;

/** @template T */
export class Reading {
  /** The last answer for the present arguments. A failed refresh leaves it. @type {T | undefined} */
  value;
  /** @type {ApiError | undefined} */
  error;
  #source;
  /** @type {string | undefined} */
  #asked;
  #round = new AbortController();

  /**
   * @param {object} source
   * @param {() => any} source.args
   * @param {(args: any, signal: AbortSignal) => Promise<T>} source.ask
   * @param {() => void} source.changed
   * @param {number} [source.every]
   */
  constructor(source) {
    this.#source = source;
  }

  /** Start afresh if the arguments have changed. */
  follow() {
    const asked = writeJson(this.#source.args());
    if (asked === this.#asked) return;
    this.#asked = asked;
    this.value = this.error = undefined;
    this.refresh();
  }

  /** Ask now, such as after a change. */
  async refresh() {
    this.#round.abort();
    const args = this.#source.args();
    if (args === null || this.#asked === undefined) return;
    this.#round = new AbortController();
    const { signal } = this.#round;
    try {
      this.value = await this.#source.ask(args, signal);
      this.error = undefined;
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      this.error = error;
    }
    this.#source.changed();
    const wait = this.#source.every ?? (this.error?.isPassing ? RETRY_MS : undefined);
    if (wait) this.#again(wait, signal);
  }

  stop() {
    this.#round.abort();
    this.#asked = undefined;
  }

  /** A hidden tab asks nothing, and so lets the engine sleep.
   * @param {number} ms @param {AbortSignal} signal */
  #again(ms, signal) {
    setTimeout(() => {
      if (signal.aborted) return;
      if (!document.hidden) this.refresh();
      else document.addEventListener("visibilitychange", () => this.refresh(), { signal });
    }, ms);
  }
}
