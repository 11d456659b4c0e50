// `<pipo-yaml .draft>`: the draft's text, to read and to type in.
//
// A text area with clear letters lies over the coloured lines, of which only those near the view
// are drawn.

import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import { useStyles } from "../../../core/styles.js";
import { sharedEnds } from "../../../diffs/comparing.js";
import { VERBATIM } from "../../../parts/actions.js";
import "../../../source/listing.js";
import { highlight } from "../../../source/yaml.js";
import { stepsOf } from "../edits/steps.js";
import { extentOf } from "./extents.js";
import { broken, indented } from "./keys.js";

/** @import { Token } from "../../../source/yaml.js" */
/** @import { Diagnostic, Draft } from "../draft.js" */
/** @import { Extent } from "./extents.js" */
/** @import { Typing } from "./keys.js" */

useStyles(import.meta.url);

const LINE_PX = 20;
const SPARE_LINES = 30;
/** A longer pause in typing ends an undo step. */
const PAUSE_MS = 1000;

class Yaml extends Component {
  /** @type {Draft} */
  draft = /** @type {any} */ (undefined);
  /** @type {{ source: string | null, lines: Token[][] }} */
  #cut = { source: null, lines: [] };
  /** The first line that is drawn, and how many. */
  #window = [0, 2 * SPARE_LINES];
  /** The selected step, once its lines have been brought into view. @type {string | undefined} */
  #shownStep;
  /** @type {Diagnostic | undefined} */
  #pointed;
  #burst = { kind: "", at: 0 };
  /** Tab only passes through, until someone clicks or types here, and again after Escape. */
  #takesTab = false;

  get #area() {
    return /** @type {HTMLTextAreaElement} */ (this.querySelector("textarea"));
  }

  /** @override @param {AbortSignal} signal */
  start(signal) {
    const onReveal = (/** @type {any} */ { detail }) => {
      this.#pointed = detail;
      this.update();
    };
    this.draft.addEventListener("change", () => this.update(), { signal });
    this.draft.addEventListener("reveal", onReveal, { signal });
    this.addEventListener("scroll", () => this.#follow(), { signal, passive: true });
    const sizes = new ResizeObserver(() => this.update());
    sizes.observe(this);
    signal.addEventListener("abort", () => sizes.disconnect());
  }

  /** @override */
  render() {
    const { source, diagnostics, selection } = this.draft;
    if (source !== this.#cut.source) this.#cut = { source, lines: highlight(source.split("\n")) };
    const { lines } = this.#cut;
    const chosen = this.#extentOf(selection?.step);
    const marks = Map.groupBy(diagnostics, ({ line }) => Math.min(line, lines.length) - 1);
    const [top, size] = this.#window;
    const rows = lines.slice(top, top + size).map((tokens, index) => {
      const nth = top + index;
      return row(nth, tokens, marks.get(nth), holds(chosen, nth));
    });
    const style = { "--line-height": `${LINE_PX}px`, "--digits": String(lines.length).length };
    return h("div.text.mono", { style }, [
      h("div.listing", { "aria-hidden": true, style: { "--above": top } }, rows),
      h("div.size", { "aria-hidden": true }, `${source}\n`),
      h("textarea", {
        "aria-label": "The pipeline's text",
        "aria-description": "Tab indents. Press Escape and then Tab to leave.",
        wrap: "off",
        autocomplete: "off",
        autocorrect: "off",
        ...VERBATIM,
        oninput: (/** @type {InputEvent} */ { inputType }) => this.#typed(inputType),
        onbeforeinput: (/** @type {InputEvent} */ event) => this.#onHistory(event),
        onkeydown: (/** @type {KeyboardEvent} */ event) => this.#onKey(event),
        onclick: () => this.#onClick(),
        onblur: () => {
          this.#takesTab = false;
        },
      }),
    ]);
  }

  /** @override */
  drawn() {
    this.#showText();
    if (!this.clientHeight || !this.draft.isWritten) return;
    const step = this.draft.selection?.step;
    if (this.#pointed) this.#pointAt(this.#pointed);
    else if (step !== this.#shownStep) this.#bringIntoView(this.#extentOf(step));
    [this.#shownStep, this.#pointed] = [step, undefined];
    this.#follow();
  }

  /** After a change from elsewhere, the caret stands at its end. */
  #showText() {
    const [area, { source }] = [this.#area, this.draft];
    const old = area.value;
    if (old === source) return;
    const [head, tail] = sharedEnds(old, source);
    const caret = old ? source.length - tail : 0;
    area.value = source;
    area.setSelectionRange(caret, caret);
    const line = this.#lineAt(head);
    if (old) this.#bringIntoView({ first: line, last: line });
  }

  #follow() {
    const top = Math.max(Math.floor(this.scrollTop / LINE_PX / SPARE_LINES) - 1, 0) * SPARE_LINES;
    const size = Math.ceil(this.clientHeight / LINE_PX) + 3 * SPARE_LINES;
    if (top === this.#window[0] && size === this.#window[1]) return;
    this.#window = [top, size];
    this.update();
  }

  /** @param {Diagnostic} diagnostic */
  #pointAt({ line, col }) {
    const above = this.draft.source.split("\n", line - 1);
    const caret = above.reduce((sum, text) => sum + text.length + 1, col - 1);
    this.#area.setSelectionRange(caret, caret);
    this.#bringIntoView({ first: line - 1, last: line - 1 });
  }

  /** @param {Extent | null} extent */
  #bringIntoView(extent) {
    if (!extent || !this.clientHeight) return;
    const [top, bottom] = [extent.first * LINE_PX, (extent.last + 2) * LINE_PX];
    if (top >= this.scrollTop && bottom <= this.scrollTop + this.clientHeight) return;
    this.scrollTo(0, top - Math.max((this.clientHeight - (bottom - top)) / 2, 0));
  }

  /** @param {string} [step] */
  #extentOf(step) {
    const found = step && stepsOf(this.draft.value).find(({ id }) => id === step);
    return found ? extentOf(this.#cut.lines, found.path) : null;
  }

  /** @param {number} at */
  #lineAt(at) {
    return this.draft.source.slice(0, at).split("\n").length - 1;
  }

  #onClick() {
    const line = this.#lineAt(this.#area.selectionStart);
    const isClicked = (/** @type {{ path: string[] }} */ { path }) =>
      holds(extentOf(this.#cut.lines, path), line);
    const step = stepsOf(this.draft.value).find(isClicked)?.id;
    [this.#shownStep, this.#takesTab, this.#burst] = [step, true, { kind: "", at: 0 }];
    this.draft.select(step ? { step } : null);
  }

  /** @param {string} kind of input */
  #typed(kind) {
    const at = performance.now();
    const isLetter = /Text$|^deleteContent/.test(kind);
    if (!isLetter || kind !== this.#burst.kind || at - this.#burst.at > PAUSE_MS) {
      this.#burst = { kind, at };
    }
    [this.#burst.at, this.#takesTab] = [at, true];
    this.draft.type(this.#area.value, { merge: this.#burst });
  }

  /** Undo from a menu, or by shaking a phone. @param {InputEvent} event */
  #onHistory(event) {
    if (event.inputType === "historyUndo") this.draft.undo();
    else if (event.inputType === "historyRedo") this.draft.redo();
    else return;
    event.preventDefault();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { key, shiftKey } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (key === "Escape" || key.startsWith("Arrow")) this.#takesTab = key !== "Escape";
    const { value: text, selectionStart: start, selectionEnd: end } = this.#area;
    if (key === "Enter") this.#put(broken({ text, start, end }));
    else if (key === "Tab" && this.#takesTab) this.#put(indented({ text, start, end }, shiftKey));
    else return;
    event.preventDefault();
  }

  /** @param {Typing} typing */
  #put({ text, start, end }) {
    this.#area.value = text;
    this.#area.setSelectionRange(start, end);
    this.#typed("key");
    const line = this.#lineAt(end);
    queueMicrotask(() => {
      this.scrollTo(0, Math.max(this.scrollTop, (line + 2) * LINE_PX - this.clientHeight));
    });
  }
}

customElements.define("pipo-yaml", Yaml);

/** @param {Extent | null} extent @param {number} line */
function holds(extent, line) {
  return !!extent && extent.first <= line && line <= extent.last;
}

/** @param {number} nth @param {Token[]} tokens @param {Diagnostic[] | undefined} found
 * @param {boolean} chosen */
function row(nth, tokens, found, chosen) {
  const error = found?.find(({ severity }) => severity === "error");
  const pieces = tokens.map(({ kind, text }) => (kind ? h(`span.yaml-${kind}`, null, text) : text));
  return h("div", { key: nth, class: { chosen, bad: !!error, warn: !!found && !error } }, [
    h("span.gutter", { "data-numbers": nth + 1 }),
    h("span.code", null, pieces),
    found && h("span.said", null, (error ?? found[0]).message),
  ]);
}
