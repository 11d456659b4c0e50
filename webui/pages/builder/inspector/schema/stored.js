// A schema file that is being edited. Each change is written soon after, even if its editor has
// gone, but only over the bytes that were read.

import { ApiError, get, post } from "../../../../core/api.js";
import { toastError } from "../../../../parts/toasts.js";
import { benchOf } from "../../trial/bench.js";

/** @import { Shapes } from "../../../../core/api.js" */
/** @import { Draft } from "../../draft.js" */

const PAUSE_MS = 300;

/** @type {WeakMap<Draft, Map<string, StoredSchema>>} */
const OPEN = new WeakMap();

/** @param {Draft} draft @param {string} file of the pipeline @param {string} path */
export function storedSchema(draft, file, path) {
  const own = OPEN.get(draft) ?? new Map();
  OPEN.set(draft, own);
  const key = `${file}\0${path}`;
  if (!own.has(key)) own.set(key, new StoredSchema(draft, file, path));
  return /** @type {StoredSchema} */ (own.get(key));
}

export class StoredSchema extends EventTarget {
  /** As it was last read or written. @type {Shapes["SchemaOnDisk"] | undefined} */
  disk;
  /** @type {unknown} */
  schema;
  /** @type {ApiError | undefined} */
  error;
  isSaved = true;
  /** How many editors show it. */
  viewers = 0;
  #draft;
  #where;
  /** What it was before each run of changes. @type {unknown[]} */
  #past = [];
  #isWriting = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /** @param {Draft} draft @param {string} file @param {string} path */
  constructor(draft, file, path) {
    super();
    this.#draft = draft;
    this.#where = { file, path };
  }

  /** Take what is on disk, unless there are changes to lose. @param {{ discard?: boolean }} [options] */
  async read({ discard = false } = {}) {
    if (discard) this.isSaved = true;
    const before = this.schema;
    if (!this.isSaved) return;
    await this.#asking(async () => {
      const disk = await get("/builder/schema", this.#where);
      if (this.schema !== before) return;
      if (this.disk && disk.hash !== this.disk.hash) {
        this.#past = [];
        this.#spread();
      }
      this.disk = disk;
      this.schema = disk.schema ?? undefined;
    });
  }

  /** @param {unknown} schema */
  change(schema) {
    if (this.isSaved && this.schema !== undefined) this.#past.push(this.schema);
    this.#become(schema);
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  undo() {
    if (this.canUndo) this.#become(this.#past.pop());
  }

  /** @param {unknown} schema */
  #become(schema) {
    this.schema = schema;
    this.isSaved = false;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.write(), PAUSE_MS);
    this.dispatchEvent(new Event("change"));
  }

  /** @param {{ overwrite?: boolean }} [options] */
  async write({ overwrite = false } = {}) {
    const { schema, disk } = this;
    if (this.#isWriting || this.isSaved || !disk) return;
    this.#isWriting = true;
    await this.#asking(async () => {
      const { hash } = await post("/builder/schema", {
        ...this.#where,
        schema,
        expect: disk.hash ?? undefined,
        overwrite,
      });
      this.disk = { ...disk, exists: true, hash, schema, problem: null };
      this.isSaved = this.schema === schema;
      this.#spread();
    });
    this.#isWriting = false;
    if (this.schema !== schema) await this.write();
    else if (this.error && !this.viewers) toastError(this.error);
  }

  #spread() {
    this.#draft.recheck();
    benchOf(this.#draft).resample();
  }

  /** @param {() => Promise<void>} ask */
  async #asking(ask) {
    try {
      await ask();
      this.error = undefined;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.error = error;
    }
    this.dispatchEvent(new Event("change"));
  }
}
