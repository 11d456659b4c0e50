// Which lines of a JSON value are in view. Nothing that is folded or beyond a page is visited.

import { isNest, keysOf } from "./paths.js";

/**
 * @typedef {object} Line
 * @property {string} id the same for the same place in another value
 * @property {number} depth
 * @property {string | number} [key]
 * @property {unknown} value
 * @property {number} size how many entries it has
 * @property {boolean} isOpen
 * @property {"here" | "within"} [mark]
 * @property {{ side: "earlier" | "more", amount: number }} [gap] it stands for entries left out
 */
/** @typedef {{ from: number, to: number }} Span */

const FIRST_PAGE = 20;
const PAGE = 100;
const MOST_OF_ONE = 300;
const MOST_LINES = 1500;
// About how many lines come into view by themselves, at first and with each click.
const UNFOLDED = 30;
const LARGEST_UNASKED = 15;

/** @param {string} id @param {string | number} key */
const below = (id, key) => `${id}/${JSON.stringify(key)}`;

export class Outline {
  /** @type {Map<string, boolean>} */
  #isOpen = new Map();
  /** @type {Map<string, Span>} */
  #spans = new Map();
  /** @type {WeakMap<object, string[]>} */
  #names = new WeakMap();

  /** @param {unknown} root @param {string[]} marked paths
   * @returns {{ lines: Line[], isCut: boolean }} */
  of(root, marked) {
    const marks = this.#marks(root, marked);
    if (isNest(root) && !this.#isOpen.has("")) this.#unfold("", root);
    /** @type {Line[]} */
    const lines = [];
    /** @param {string} id @param {unknown} value @param {number} depth @param {Line["key"]} [key] */
    const visit = (id, value, depth, key) => {
      if (lines.length >= MOST_LINES) return;
      const size = this.#size(value);
      const isOpen = size > 0 && this.#isOpen.get(id) === true;
      const line = { id, depth, key, value, size, isOpen };
      lines.push({ ...line, mark: marks.get(id) });
      if (!isOpen) return;
      const { from, to } = this.#span(id, size);
      const inside = { ...line, depth: depth + 1 };
      if (from) lines.push({ ...inside, gap: { side: "earlier", amount: from } });
      for (const [name, each] of this.#entries(id, value)) {
        visit(below(id, name), each, depth + 1, name);
      }
      if (to < size) lines.push({ ...inside, gap: { side: "more", amount: size - to } });
    };
    visit("", root, 0);
    return { lines, isCut: lines.length >= MOST_LINES };
  }

  /** @param {Line} line */
  toggle({ id, value, isOpen }) {
    if (isOpen) this.#isOpen.set(id, false);
    else this.#unfold(id, value);
  }

  /** Bring another page into view, letting go of the far end.
   * @param {Line} line @param {"earlier" | "more" | "last"} way */
  turn({ id, size }, way) {
    let { from, to } = this.#span(id, size);
    if (way === "last") {
      [from, to] = [Math.max(size - FIRST_PAGE, 0), size];
    } else if (way === "more") {
      to = Math.min(to + PAGE, size);
      from = Math.max(from, to - MOST_OF_ONE);
    } else {
      from = Math.max(from - PAGE, 0);
      to = Math.min(to, from + MOST_OF_ONE);
    }
    this.#spans.set(id, { from, to });
  }

  /** Open it, and then what lies nearest within it while there is room.
   * @param {string} id @param {unknown} value */
  #unfold(id, value) {
    let room = UNFOLDED;
    const waiting = [{ id, value }];
    for (const next of waiting) {
      const entries = this.#entries(next.id, next.value);
      const fits = entries.length <= Math.min(room, LARGEST_UNASKED);
      if (next.id !== id && (!fits || this.#isOpen.has(next.id))) continue;
      room -= entries.length;
      this.#isOpen.set(next.id, true);
      for (const [key, each] of entries) {
        if (isNest(each)) waiting.push({ id: below(next.id, key), value: each });
      }
    }
  }

  /** Also opens the way to each, unless someone has folded it.
   * @param {unknown} root @param {string[]} paths */
  #marks(root, paths) {
    /** @type {Map<string, Line["mark"]>} */
    const marks = new Map();
    for (const path of paths) {
      let id = "";
      let value = root;
      for (const key of keysOf(path)) {
        if (!isNest(value)) break;
        if (!marks.has(id) && !this.#spans.has(id)) this.#bringIntoView(id, value, key);
        value = value[key];
        marks.set(id, "within");
        if (id && !this.#isOpen.has(id)) this.#isOpen.set(id, true);
        id = below(id, key);
      }
      marks.set(id, "here");
    }
    return marks;
  }

  /** @param {string} id @param {object} value @param {string | number} key */
  #bringIntoView(id, value, key) {
    const size = this.#size(value);
    const at = typeof key === "number" ? key : this.#namesOf(value).indexOf(key);
    if (at < this.#span(id, size).to || at >= size) return;
    const to = Math.min(at + FIRST_PAGE / 2, size);
    this.#spans.set(id, { from: to - FIRST_PAGE, to });
  }

  /** Those in view. @param {string} id @param {any} value @returns {[string | number, unknown][]} */
  #entries(id, value) {
    const { from, to } = this.#span(id, this.#size(value));
    const names = Array.isArray(value) ? undefined : this.#namesOf(value);
    const keys = Array.from({ length: to - from }, (_, at) => names?.[from + at] ?? from + at);
    return keys.map((key) => [key, value[key]]);
  }

  /** @param {string} id @param {number} size @returns {Span} */
  #span(id, size) {
    const chosen = this.#spans.get(id);
    if (chosen && chosen.to <= size) return chosen;
    // A button to show just a few more would take as much room as they do.
    return { from: 0, to: size > FIRST_PAGE + 5 ? FIRST_PAGE : size };
  }

  /** @param {unknown} value */
  #size(value) {
    if (!isNest(value)) return 0;
    return Array.isArray(value) ? value.length : this.#namesOf(value).length;
  }

  /** @param {object} value */
  #namesOf(value) {
    const names = this.#names.get(value) ?? Object.keys(value);
    this.#names.set(value, names);
    return names;
  }
}
