// What the shell knows of the engine: whether it answers, who we are to it, and its version.
//
// It asks only while the tab is in view, so that a hidden one lets the engine sleep.

import { ApiError, connection, get } from "../core/api.js";

/** @import { Got } from "../core/api.js" */
/** @typedef {"napping" | "starting" | "stopping" | "stopped" | "restarting" | "lost"} Absence */

const CALM_MS = 5000;
const EAGER_MS = 700;
const RESTART_PATIENCE_MS = 30_000;

/** Fires `news` after each look. */
class Watch extends EventTarget {
  /** @type {Got<"/auth"> | undefined} */
  auth;
  /** Known once we have been let in. @type {Got<"/engine"> | undefined} */
  about;
  /** Why the pages cannot be used just now. @type {Absence | undefined} */
  absence;
  /** A refusal that waiting will not mend, such as for a damaged file. @type {ApiError | undefined} */
  error;
  /** Until then a page's requests would all be refused. */
  hasBeenReady = false;
  /** @type {{ to: "stop" | "restart", engine?: string } | undefined} */
  #asked;
  /** @type {number | undefined} */
  #silentSince;
  #round = new AbortController();
  #isLooking = false;

  get isAdmitted() {
    return this.auth?.mode === "open" || Boolean(this.auth?.user);
  }

  begin() {
    const confirm = () => this.#isLooking || this.#silentSince !== undefined || this.look();
    connection.addEventListener("unreachable", confirm);
    connection.addEventListener("stranger", confirm);
    document.addEventListener("visibilitychange", () => document.hidden || this.look());
    this.look();
  }

  /** The person has asked for this, and the engine has agreed. @param {"stop" | "restart"} to */
  expect(to) {
    this.#asked = { to, engine: this.about?.engine_id };
    this.absence = to === "stop" ? "stopping" : "restarting";
    this.dispatchEvent(new Event("news"));
    this.look();
  }

  async look() {
    this.#round.abort();
    this.#round = new AbortController();
    const { signal } = this.#round;
    this.#isLooking = true;
    try {
      // A module that is fetched later must be of the same version as those at hand.
      if (await this.#learn(signal)) return location.reload();
      this.#silentSince = this.error = undefined;
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      this.#failed(error);
    }
    this.#isLooking = false;
    this.dispatchEvent(new Event("news"));
    const isCalm = !this.absence && this.#silentSince === undefined;
    setTimeout(() => signal.aborted || document.hidden || this.look(), isCalm ? CALM_MS : EAGER_MS);
  }

  /** Says whether the engine may be another version than the one that served this page.
   * @param {AbortSignal} signal */
  async #learn(signal) {
    const wasStranger = this.auth && !this.isAdmitted;
    this.auth = await get("/auth", {}, signal);
    if (!this.isAdmitted) {
      this.absence = this.#asked = undefined;
      return false;
    }
    if (wasStranger) return true; // a stranger is not told the version
    const about = await get("/engine", {}, signal);
    if (this.about && this.about.version !== about.version) return true;
    this.about = about;
    this.hasBeenReady ||= about.ready;
    if (about.ready && about.engine_id !== this.#asked?.engine) this.#asked = undefined;
    if (this.#asked?.to === "restart") this.absence = "restarting";
    else if (about.stopping) this.absence = "stopping";
    else this.absence = about.ready ? undefined : "starting";
    return false;
  }

  /** @param {ApiError} error */
  #failed(error) {
    if (!error.isPassing) {
      this.error = error;
      this.absence = this.#silentSince = undefined;
    } else if (this.#silentSince === undefined) {
      this.#silentSince = Date.now(); // one lost request proves nothing
    } else if (this.#asked?.to === "restart") {
      this.absence = Date.now() - this.#silentSince < RESTART_PATIENCE_MS ? "restarting" : "lost";
    } else {
      this.absence = this.#asked ? "stopped" : "napping";
    }
  }
}

export const watch = new Watch();
