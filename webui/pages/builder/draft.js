// A pipeline that is being edited: its text, its value, its problems and what is selected.
//
// It fires `change` whenever any of them does, and `reveal` with a diagnostic that is pointed at.
// An edit shows at once. One check is in flight at a time, and the next is of the newest state.

import { ApiError, get, post } from "../../core/api.js";
import { Mistake } from "../../parts/actions.js";
import { planOf } from "./edits/plan.js";
import { History } from "./history/history.js";
import { isSame } from "./history/rebase.js";
import { Revision } from "./history/revision.js";

/** @import { Shapes } from "../../core/api.js" */
/** @import { Outcome, Selection } from "../../graph/stage.js" */
/** @import { Answer, Command, Value } from "./history/revision.js" */
/** @typedef {Answer & Partial<Shapes["OpenedDraft"]>} Opened without a hash if it is new */
/** @typedef {Shapes["DraftDiagnostic"]} Diagnostic */
/** @typedef {{ outcomes: Record<string, Outcome>, edges: string[] }} Trial */

const RETRY_MS = 1000;

export class Draft extends EventTarget {
  /** @type {Shapes["Readinesses"] | null} */
  agents = null;
  /** @type {Selection} */
  selection = null;
  /** @type {Trial | null} */
  trial = null;
  /** Why the last change was taken back, or could not be checked. @type {ApiError | Mistake | undefined} */
  error;
  #history;
  /** The newest answer, which stands until the present state has its own. */
  #answer;
  /** The state whose check is up to date. @type {Revision | undefined} */
  #checked;
  /** @type {Promise<void> | undefined} */
  #checking;

  /** @param {Opened} opened @param {Shapes["Catalog"]} catalog */
  constructor(opened, catalog) {
    super();
    this.catalog = catalog;
    this.file = opened.file;
    /** While it is, its file follows its name. */
    this.isNew = !opened.hash;
    this.fixtures = opened.fixtures ?? [];
    this.fixturesError = opened.fixtures_error;
    this.stubs = opened.stubs ?? {};
    this.#checked = new Revision(opened.source, {});
    this.#checked.take(opened);
    this.#history = new History(this.#checked);
    this.#answer = /** @type {Answer} */ (opened);
  }

  /** The last good one while the text is broken. */
  get value() {
    return this.#history.now.value;
  }

  get source() {
    return this.#history.now.source;
  }

  /** Whether `source` has caught up with `value`. */
  get isWritten() {
    return this.#history.now.isWritten;
  }

  /** Whether the text is not a YAML mapping. Only typing and fixes change it then. */
  get isBroken() {
    return this.#answer.pipeline === null;
  }

  get diagnostics() {
    return this.#answer.diagnostics;
  }

  /** The functions of its `fn` module. */
  get exports() {
    return this.#answer.exports;
  }

  get canUndo() {
    return this.#history.canGo(-1);
  }

  get canRedo() {
    return this.#history.canGo(1);
  }

  /** @param {Selection} selection */
  select(selection) {
    if (!isSame(selection, this.selection)) this.#history.seal();
    this.selection = selection;
    this.#tell();
  }

  /** Select a problem's block, and show its line. @param {Diagnostic} diagnostic */
  reveal(diagnostic) {
    this.select(diagnostic.step ? { step: diagnostic.step } : null);
    this.dispatchEvent(new CustomEvent("reveal", { detail: diagnostic }));
  }

  /** @param {Trial | null} trial */
  showTrial(trial) {
    this.trial = trial;
    this.#tell();
  }

  /** @param {(value: any) => Value} change
   * @param {{ merge?: unknown }} [options] edits in a row with one key are one undo step */
  edit(change, { merge } = {}) {
    const { now } = this.#history;
    if (now.isBroken) return;
    const value = change(now.value);
    if (!isSame(value, now.value)) this.#add(now.edited(value, this.#history.goesOn(merge)), merge);
  }

  /** @param {string} source @param {{ merge?: unknown }} [options] */
  type(source, { merge } = {}) {
    if (source === this.source && this.isWritten) return;
    this.#add(new Revision(source, this.value), merge);
  }

  /** The selection follows. Rejects if the engine refuses. @param {string} from @param {string} to */
  async rename(from, to) {
    if (from !== to) await this.#command({ rename: { from, to } });
  }

  /** Gives the files that it made, which undo leaves. Rejects if the engine refuses.
   * @param {Diagnostic} diagnostic @param {number} index */
  async fix(diagnostic, index) {
    return (await this.#command({ fix: diagnostic.fixes[index].id }))?.created ?? [];
  }

  undo() {
    this.#go(-1);
  }

  redo() {
    this.#go(1);
  }

  /** For when a file that it names has changed. */
  recheck() {
    this.#checked = undefined;
    this.#checking ??= this.#catchUp();
  }

  /** Waits until the text and the problems are those of the last edit. */
  async settled() {
    while (this.#checking) await this.#checking;
  }

  /** @param {{ refresh?: boolean }} [options] whether the engine must look again */
  async checkAgents({ refresh = true } = {}) {
    this.agents = await get("/builder/agents", { refresh: Number(refresh) });
    this.#tell();
  }

  /** @param {Command} command */
  async #command(command) {
    const revision = this.#history.now.commanded(command);
    this.#add(revision);
    await this.settled();
    if (revision.refusal) throw revision.refusal;
    return revision.answer;
  }

  /** @param {Revision} revision @param {unknown} [merge] */
  #add(revision, merge) {
    this.#history.add(revision, merge);
    this.#moved();
  }

  /** @param {1 | -1} way */
  #go(way) {
    if (!this.#history.canGo(way)) return;
    this.#history.go(way);
    this.#answer = this.#history.now.answer ?? this.#answer;
    this.#dropLostSelection();
    this.#moved();
  }

  #moved() {
    this.trial = null;
    this.error = undefined;
    this.recheck();
    this.#tell();
  }

  async #catchUp() {
    while (this.#checked !== this.#history.now) {
      const revision = this.#history.now.due;
      this.#checked = revision;
      await this.#check(revision);
      this.#dropLostSelection();
      this.#tell();
    }
    this.#checking = undefined;
  }

  /** @param {Revision} revision */
  async #check(revision) {
    const question = revision.question();
    if (!question) {
      const hint = "mend the YAML first";
      return this.#refuse(revision, new Mistake("that change was not made", hint));
    }
    try {
      const file = this.isNew && !("fix" in question) ? undefined : this.file;
      this.#take(revision, await post("/builder/check", { ...question, file }));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      // An edit must still be there after the next login.
      if (!error.isPassing && error.status !== 401) return this.#refuse(revision, error);
      this.#checked = undefined;
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }

  /** @param {Revision} revision @param {Answer} answer */
  #take(revision, answer) {
    const { base, command } = (!revision.isWritten && revision.origin) || {};
    revision.take(answer);
    if (command && answer.source === base?.source) this.#history.drop(revision);
    if (command?.rename && command.rename.from === this.selection?.step) {
      this.selection = { step: command.rename.to };
    }
    const { now } = this.#history;
    if (now.answer && now !== revision) return;
    this.#answer = answer;
    if (this.isNew && answer.pipeline) this.file = answer.file;
    // Someone who types without a pause still sees the picture follow.
    if (now.isWritten) now.value = revision.value;
  }

  /** Typed text stays, whatever the engine makes of it.
   * @param {Revision} revision @param {ApiError | Mistake} error */
  #refuse(revision, error) {
    revision.refusal = error;
    if (revision.isWritten || !revision.origin?.command) this.error = error;
    if (!revision.isWritten) this.#history.drop(revision);
  }

  #dropLostSelection() {
    if (!this.selection) return;
    const { step, edge } = this.selection;
    const { nodes, edges } = planOf(this.value);
    if (!(step ? nodes : edges).some(({ id }) => id === (step ?? edge))) this.selection = null;
  }

  #tell() {
    this.dispatchEvent(new Event("change"));
  }
}
