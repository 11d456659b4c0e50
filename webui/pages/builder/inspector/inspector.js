// <pipo-step-inspector .draft>: a form for whatever is selected.

import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import { useStyles } from "../../../core/styles.js";
import { Entry } from "../../../forms/entry.js";
import "../../../forms/field.js";
import { planOf } from "../edits/plan.js";
import { stepsOf } from "../edits/steps.js";
import { benchOf } from "../trial/bench.js";
import { Watch } from "../trial/watch.js";
import { blockView } from "./block.js";
import { dataView } from "./data.js";
import { settingsView } from "./settings.js";
import { wireView } from "./wire.js";

useStyles(import.meta.url);

/** @import { Draft } from "../draft.js" */
/** @import { Step } from "../edits/steps.js" */

class Inspector extends Component {
  /** @type {Draft | undefined} */
  draft;
  /** The template or expression that was last used. @type {Entry | undefined} */
  #target;
  #watch = new Watch(this);
  /** @type {{ draft?: Draft, step?: Step, edge?: string }} */
  #subject = {};
  /** Changes with the subject, so that its fields start afresh. */
  #turn = 0;

  /** @override @param {AbortSignal} signal */
  start(signal) {
    this.#watch.until(signal);
    const note = (/** @type {Event} */ { target }) => {
      const entry = /** @type {Element} */ (target).parentElement;
      if (!(entry instanceof Entry && entry.readsData)) return;
      this.#target = entry;
      this.update();
    };
    this.addEventListener("focusin", note, { signal });
  }

  /** @override */
  render() {
    const { draft } = this;
    if (!draft) return null;
    const bench = benchOf(draft);
    this.#watch.follow(bench);
    const steps = stepsOf(draft.value);
    const step = steps.find(({ id }) => id === draft.selection?.step);
    const edge =
      draft.selection?.edge &&
      planOf(draft.value).edges.find(({ id }) => id === draft.selection?.edge);
    this.#turnTo(draft, step, steps);
    if (step) bench.wantSamples();
    return [
      draft.isBroken &&
        h("p.notice.warn", null, "The YAML has an error. Mend it there to go on here."),
      h(
        "fieldset",
        { key: this.#turn, disabled: draft.isBroken },
        step ? blockView(draft, step) : edge ? wireView(draft, edge) : settingsView(draft),
      ),
      step && dataView(bench, step, this.#target),
    ];
  }

  /** @override */
  drawn() {
    if (!this.#target || this.#target.isConnected) return;
    this.#target = undefined;
    this.update();
  }

  /** A block that is renamed is the same subject, so the focus stays.
   * @param {Draft} draft @param {Step | undefined} step @param {Step[]} steps */
  #turnTo(draft, step, steps) {
    const was = this.#subject;
    this.#subject = { draft, step, edge: draft.selection?.edge };
    const isRenamed = was.step && step && !steps.some(({ id }) => id === was.step?.id);
    const isSame = (was.step?.id === step?.id || isRenamed) && was.step?.kind === step?.kind;
    if (isSame && was.draft === draft && was.edge === this.#subject.edge) return;
    this.#turn++;
    this.parentElement?.scrollTo(0, 0);
  }
}

customElements.define("pipo-step-inspector", Inspector);
