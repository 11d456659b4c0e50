// The newest lines of a pipeline's log, within a budget. Behind a flood, it skips to the end.

import { get } from "../../../core/api.js";
import { size } from "../../../core/wording.js";

/** @typedef {import("../../../core/api.js").Shapes["Lines"]} Page */
/**
 * @typedef {object} Entry
 * @property {number} number counts up
 * @property {string} level also `engine`, and `gap` for a note on what is not shown
 * @property {string} text
 * @property {string} [at] left out for a line that Pipo did not write, such as a stack trace's
 */

const MOST_ENTRIES = 5000;
const MOST_CHARACTERS = 2_000_000;
const PAGE_BYTES = 256 * 1024;
const LINES_AT_FIRST = 1000;
const LINES_IN_A_FLOOD = 200;
const LINE = /^(\d{4}-[01]\d-[0-3]\dT[\d:.]+Z) (DEBUG|INFO|WARN|ERROR|ENGINE) +\[[^\]]*\] /;

export class Tail {
  /** @type {Entry[]} */
  #entries = [];
  /** @type {{ file: string, next: number } | undefined} */
  #place;
  #isBehind = false;
  #count = 0;

  /** Take in what is new, and give all that is kept. @param {string} name @param {AbortSignal} signal */
  async advance(name, signal) {
    /** @param {{ tail?: number, after?: number, file?: string }} args */
    const read = (args) => get("/pipelines/{name}/logs", { name, ...args }, signal);
    if (!this.#place) return this.#take(await read({ tail: LINES_AT_FIRST }));
    const { file, next } = this.#place;
    if (this.#isBehind) {
      const end = await read({ tail: LINES_IN_A_FLOOD });
      // Beyond a page, these lines cannot overlap those at hand.
      if (end.file !== file || end.next - next > PAGE_BYTES) {
        const amount = end.file === file ? `about ${size(end.next - next)}` : "ahead";
        this.#add("gap", `Skipped ${amount} to keep up. \`pipo logs ${name}\` reads the file.`);
        return this.#take(end);
      }
    }
    const page = await read({ after: next, file: file || undefined });
    this.#isBehind = page.next - (page.reset ? 0 : next) > PAGE_BYTES / 2;
    if (page.reset) this.#add("gap", "The log goes on in a new file.");
    return this.#take(page);
  }

  /** @param {Page} page */
  #take({ lines, file, next }) {
    this.#place = { file, next };
    for (const line of lines) {
      const [head = "", at, level] = LINE.exec(line) ?? [];
      const above = this.#entries.at(-1)?.level.replace(/gap|engine/, "info") ?? "info";
      this.#add(level?.toLowerCase() ?? above, line.slice(head.length), at);
    }
    let room = MOST_CHARACTERS;
    const last = this.#entries.findLastIndex(({ text }) => {
      room -= text.length;
      return room < 0;
    });
    this.#entries = this.#entries.slice(last + 1).slice(-MOST_ENTRIES);
    return [...this.#entries];
  }

  /** @param {string} level @param {string} text @param {string} [at] */
  #add(level, text, at) {
    this.#entries.push({ number: ++this.#count, level, text, at });
  }
}
