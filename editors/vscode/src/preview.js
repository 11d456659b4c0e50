// The panel that draws the pipeline being edited. It follows the active editor and its edits.

import { Disposable, Uri, ViewColumn, window, workspace } from "vscode";

/** @import { TextDocument, WebviewPanel } from "vscode" */
/** @import { Update } from "../preview/page.js" */
/** @import { Server } from "./server.js" */

const PAUSE_IN_TYPING_MS = 150;

export class Preview {
  #server;
  #assets;
  #listeners;
  /** @type {WebviewPanel | undefined} */
  #panel;
  /** @type {TextDocument | undefined} */
  #document;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #requests = 0;

  /** @param {Server} server @param {Uri} extensionUri */
  constructor(server, extensionUri) {
    this.#server = server;
    this.#assets = Uri.joinPath(extensionUri, "preview");
    this.#listeners = Disposable.from(
      server.onDidChangeState(() => this.#redrawSoon()),
      window.onDidChangeActiveTextEditor((editor) => this.#follow(editor?.document)),
      workspace.onDidChangeTextDocument(({ document }) => {
        if (document === this.#document) this.#redrawSoon();
      }),
    );
  }

  /** @param {unknown} uri of the editor whose button was pressed, which need not be active */
  async show(uri) {
    const active = window.activeTextEditor?.document;
    const document = uri instanceof Uri ? await workspace.openTextDocument(uri) : active;
    if (document?.languageId !== "pipo") {
      window.showInformationMessage("Open a .pipo file to see its graph.");
      return;
    }
    this.#panel ??= this.#open();
    this.#panel.reveal(undefined, true);
    this.#follow(document);
  }

  dispose() {
    clearTimeout(this.#timer);
    this.#listeners.dispose();
    this.#panel?.dispose();
  }

  #open() {
    const place = { viewColumn: ViewColumn.Beside, preserveFocus: true };
    const rights = { enableScripts: true, enableForms: false, localResourceRoots: [this.#assets] };
    const panel = window.createWebviewPanel("pipo.graph", "Graph", place, rights);
    const { webview } = panel;
    const script = webview.asWebviewUri(Uri.joinPath(this.#assets, "page.js"));
    webview.html = pageWith(script, webview.cspSource);
    // The page says when it has loaded, which it does again each time that its tab is uncovered.
    webview.onDidReceiveMessage(() => this.#redraw());
    panel.onDidDispose(() => {
      this.#panel = this.#document = undefined;
    });
    return panel;
  }

  /** @param {TextDocument | undefined} document */
  #follow(document) {
    if (!this.#panel || document?.languageId !== "pipo") return;
    this.#document = document;
    this.#panel.title = `Graph of ${document.uri.path.split("/").pop()}`;
    this.#redrawSoon();
  }

  #redrawSoon() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#redraw(), PAUSE_IN_TYPING_MS);
  }

  async #redraw() {
    if (!this.#document) return;
    const request = ++this.#requests;
    const update = await this.#updateFor(this.#document);
    if (request === this.#requests) this.#panel?.webview.postMessage(update);
  }

  /** @param {TextDocument} document @returns {Promise<Update>} */
  async #updateFor(document) {
    const file = document.uri.toString();
    if (document.isClosed) return { file, note: "The file is closed." };
    if (!this.#server.isRunning) return { file, note: "The language server is not running." };
    try {
      const steps = await this.#server.stepsOf(document);
      if (!steps) return { file, note: "The text is not valid YAML at the moment." };
      return { file, steps, note: steps.length ? "" : "There are no steps yet." };
    } catch (error) {
      return { file, note: `The language server gave no graph. ${error}` };
    }
  }
}

/** Nothing of the user's file stands in it. @param {Uri} script @param {string} source */
function pageWith(script, source) {
  const policy = `default-src 'none'; script-src ${source}; style-src ${source}; base-uri 'none'`;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <title>Graph</title>
    <script type="module" src="${script}"></script>
  </head>
  <body></body>
</html>`;
}
