// What VS Code activates: the language server, the graph preview and their commands.

import { commands, workspace } from "vscode";
import { Preview } from "./preview.js";
import { Server } from "./server.js";

/** @type {Server | undefined} */
let running;

/** @param {import("vscode").ExtensionContext} context */
export function activate({ subscriptions, extensionUri }) {
  const server = new Server();
  const preview = new Preview(server, extensionUri);
  running = server;
  subscriptions.push(
    preview,
    commands.registerCommand("pipo.showGraph", (uri) => preview.show(uri)),
    commands.registerCommand("pipo.restartServer", () => server.restart()),
    workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("pipo.path")) server.restart();
    }),
  );
  return server.restart();
}

/** VS Code waits for this, but not for a subscription's `dispose`. */
export function deactivate() {
  return running?.close();
}
