// A draft beside its file: what is saved, what the disk holds now, and what runs from it.
//
// It fires `change` when any of that does, or the draft.

import { ApiError, get, post } from "../../../core/api.js";
import { Draft } from "../draft.js";
import { displacedFor, keep, keepDisplaced, keptFor, noteBegun } from "./keeping.js";

/** @import { Shapes } from "../../../core/api.js" */
/** @import { Opened } from "../draft.js" */
/** @import { Kept } from "./keeping.js" */
/** @typedef {{ file?: string, pipeline?: string, new?: string }} Address one of the three */

export class OpenFile extends EventTarget {
  /** The text as it was last read or saved. */
  saved;
  /** Null while there is no file. @type {string | null} */
  hash;
  /** What the disk was last seen to hold, if that is something else.
   * @type {{ hash: string | null } | undefined} */
  intruder;
  /** Whether the draft began with edits from an earlier visit. */
  isRestored = false;
  /** Edits that gave way to a changed file, or to another tab's. @type {string | undefined} */
  displaced;
  /** False once the browser refuses to keep the edits. */
  isKept = true;
  /** The file as it was opened, under which edits are kept. A new draft's own follows its name. */
  #key;
  /** @type {string | undefined} */
  #begunAs;
  /** @type {unknown[]} */
  #lastKept = [];
  /** The kept text that this draft may replace: its own. @type {string | undefined} */
  #ownText;
  /** @type {Promise<unknown>} */
  #work = Promise.resolve();

  /** @param {Address} address */
  static async at({ file, pipeline, new: name }) {
    const [opened, catalog] = await Promise.all([
      name
        ? post("/builder/check", { pipeline: { pipo: 1, name } })
        : get("/builder/open", file ? { file } : { pipeline }),
      get("/builder/catalog"),
    ]);
    return new OpenFile(opened, catalog, name);
  }

  /** @param {Opened} opened @param {Shapes["Catalog"]} catalog @param {string} [begunAs] */
  constructor(opened, catalog, begunAs) {
    super();
    this.draft = new Draft(opened, catalog);
    this.saved = opened.source;
    this.hash = opened.hash ?? null;
    this.isWritable = opened.writable ?? true;
    this.approval = opened.approval;
    /** The name of the engine's pipeline that has this file. */
    this.runsAs = opened.running?.name;
    this.#key = opened.file;
    this.#begunAs = begunAs;
    this.#restore();
    this.#lastKept = this.#state;
    this.draft.addEventListener("change", () => this.#changed());
  }

  get name() {
    return this.draft.file.slice(this.draft.file.lastIndexOf("/") + 1);
  }

  get isEdited() {
    return !this.draft.isWritten || this.draft.source !== this.saved;
  }

  /** Saves, looks at the disk and applications each see what the one before has left.
   * @template T @param {() => Promise<T>} work @returns {Promise<T>} */
  #inTurn(work) {
    const done = this.#work.then(work);
    this.#work = done.catch(() => {});
    return done;
  }

  /**
   * Rejects with `conflict` unless the file holds what is expected.
   * @param {string} source @param {string | null} [expect] a hash that the person agreed to replace
   */
  write(source, expect) {
    const { file } = this.draft;
    return this.#inTurn(async () => {
      const args = {
        file,
        source,
        expect: (expect === undefined ? this.hash : expect) ?? undefined,
      };
      const { hash } = await post("/builder/save", args);
      if (this.draft.isNew) this.#settleAt(file);
      this.#hold(source, hash);
    });
  }

  /** Find out whether someone else has changed the file. */
  look() {
    return this.#inTurn(async () => {
      const { hash } = await get("/builder/disk", { file: this.draft.file });
      const intruder = hash === this.hash ? undefined : { hash };
      if (intruder?.hash === this.intruder?.hash) return;
      this.intruder = intruder;
      this.#tell();
    });
  }

  /** Put the file's text in the draft, as a step that can be undone.
   * @param {Shapes["OpenedDraft"]} theirs */
  take({ file, source, hash }) {
    if (this.draft.isNew) this.#settleAt(file);
    this.draft.type(source);
    this.#hold(source, hash);
  }

  /** The file as it is now, or null if there is none. */
  async read() {
    try {
      const opened = await get("/builder/open", { file: this.draft.file });
      this.runsAs = opened.running?.name;
      return opened;
    } catch (error) {
      if (error instanceof ApiError && error.code === "not_found") return null;
      throw error;
    }
  }

  dismissNotes() {
    keepDisplaced(this.#key, undefined);
    [this.displaced, this.isRestored] = [undefined, false];
    this.#tell();
  }

  #restore() {
    const kept = keptFor(this.#key);
    if (kept?.hash === this.hash) {
      const { source, value } = kept;
      this.draft.type(source, { merge: kept });
      if (value) this.draft.edit(() => value, { merge: kept });
      [this.isRestored, this.#ownText] = [true, source];
    } else if (kept) this.#keep(undefined);
    this.displaced ??= displacedFor(this.#key);
  }

  /** Edits that this draft did not make are set aside, not lost. @param {Kept | undefined} kept */
  #keep(kept) {
    const found = keptFor(this.#key)?.source;
    const isTaken = keep(this.#key, kept);
    if (![undefined, this.#ownText, this.draft.source].includes(found)) {
      this.displaced = found;
      keepDisplaced(this.#key, found);
    }
    this.#ownText = kept?.source;
    return isTaken;
  }

  /** A new draft has been given its file. @param {string} file */
  #settleAt(file) {
    keep(this.#key, undefined);
    if (this.#begunAs) noteBegun(this.#begunAs, false);
    Object.assign(this.draft, { file, isNew: false });
    [this.#key, this.#begunAs] = [file, undefined];
  }

  /** @param {string} source @param {string} hash */
  #hold(source, hash) {
    [this.saved, this.hash, this.intruder, this.isRestored] = [source, hash, undefined, false];
    this.#changed();
  }

  get #state() {
    const { source, value, isWritten } = this.draft;
    return [this.hash, source, isWritten || value];
  }

  /** Only a change is written, so that an idle tab leaves another's edits alone. */
  #changed() {
    if (this.#state.some((part, nth) => part !== this.#lastKept[nth])) {
      const { source, value, isWritten } = this.draft;
      const kept = { hash: this.hash, source, value: isWritten ? undefined : value };
      this.#lastKept = this.#state;
      this.isKept = this.#keep(this.isEdited ? kept : undefined) || !this.isEdited;
      this.isRestored &&= this.isEdited;
      if (this.#begunAs) noteBegun(this.#begunAs, this.isEdited);
    }
    this.#tell();
  }

  #tell() {
    this.dispatchEvent(new Event("change"));
  }
}
