// The one `pipo lsp` of a window: starting it, stopping it, and asking it for graphs.

import { commands, EventEmitter, window } from "vscode";
import { LanguageClient, State } from "vscode-languageclient/node";
import { problemWith, serverCommand } from "./command.js";

/** @import { Step } from "../preview/picture.js" */

const FILES = ["file", "untitled"].map((scheme) => ({ scheme, language: "pipo" }));

export class Server {
  /** @type {LanguageClient | undefined} */
  #client;
  /** Starts and stops take turns, so that two restarts cannot leave two servers. */
  #turn = Promise.resolve();
  #log = window.createOutputChannel("Pipo", { log: true });
  #changed = new EventEmitter();
  onDidChangeState = this.#changed.event;

  get isRunning() {
    return this.#client?.state === State.Running;
  }

  restart() {
    return this.#inTurn(() => this.#stop().then(() => this.#start()));
  }

  close() {
    return this.#inTurn(() => this.#stop());
  }

  /** Of the text as it is now, or null if that is not YAML.
   * @param {import("vscode").TextDocument} document @returns {Promise<Step[] | null>} */
  async stepsOf(document) {
    const uri = this.#client?.code2ProtocolConverter.asUri(document.uri);
    /** @type {{ nodes: Step[] } | null | undefined} */
    const graph = await this.#client?.sendRequest("pipo/graph", { uri });
    return graph?.nodes ?? null;
  }

  /** @param {() => Promise<void>} work */
  #inTurn(work) {
    this.#turn = this.#turn.then(work).catch((error) => this.#log.error(error));
    return this.#turn;
  }

  async #start() {
    const command = serverCommand();
    const problem = await problemWith(command);
    if (problem) {
      this.#log.error(problem);
      this.#offerRemedies(problem);
      return;
    }
    const options = { documentSelector: FILES, outputChannel: this.#log };
    this.#client = new LanguageClient("pipo", "Pipo", command, options);
    this.#client.onDidChangeState(() => this.#changed.fire(undefined));
    await this.#client.start();
  }

  async #stop() {
    const client = this.#client;
    this.#client = undefined;
    // One that has crashed or hangs refuses to stop, and the client then kills it.
    await client?.dispose().catch((error) => this.#log.warn(String(error)));
  }

  /** @param {string} problem */
  async #offerRemedies(problem) {
    const choice = await window.showErrorMessage(problem, "Open Settings", "Try Again");
    if (choice === "Try Again") await this.restart();
    else if (choice) await commands.executeCommand("workbench.action.openSettings", "pipo.path");
  }
}
