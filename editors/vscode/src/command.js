// Which `pipo` to run and where, and what to tell the user when it does not run.

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { promisify } from "node:util";
import { workspace } from "vscode";

/** @typedef {{ command: string, args: string[], options: { cwd: string } }} Command */

const PATIENCE_MS = 30_000;

/** @returns {Command} */
export function serverCommand() {
  const path = String(workspace.getConfiguration("pipo").get("path") ?? "").trim() || "pipo";
  // A relative path or PATH entry in the user's own settings must not find a stranger's program.
  const folder = workspace.isTrusted ? workspace.workspaceFolders?.[0]?.uri : undefined;
  return {
    command: path.replace(/^~(?=\/)/, homedir),
    args: ["lsp"],
    options: { cwd: folder?.scheme === "file" ? folder.fsPath : homedir() },
  };
}

/** The language client would report a failed start several times, and never with a remedy.
 * @param {Command} server @returns {Promise<string | null>} */
export async function problemWith({ command, args, options }) {
  try {
    await promisify(execFile)(command, [...args, "--help"], { ...options, timeout: PATIENCE_MS });
    return null;
  } catch (error) {
    const { code, stderr } = /** @type {{ code?: string | number, stderr?: string }} */ (error);
    const reason = stderr?.trim().split("\n")[0] || code || "no answer";
    const what = code === "ENOENT" ? "was not found" : `could not run (${reason})`;
    return `The command "${command}" ${what}. Install Pipo, or set pipo.path to its pipo command.`;
  }
}
