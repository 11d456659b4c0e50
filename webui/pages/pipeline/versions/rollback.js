// Put an earlier version in force, once the person has seen what that changes.

import { ApiError, get, post } from "../../../core/api.js";
import { h } from "../../../core/dom.js";
import { go, link } from "../../../core/router.js";
import "../../../diffs/diff.js";
import { ask } from "../../../parts/dialogs.js";
import { toast, toastError } from "../../../parts/toasts.js";

/** @param {string} name @param {number} current @param {number} version */
export async function rollBack(name, current, version) {
  const diff = await get("/pipelines/{name}/diff", { name, from: current, to: version });
  const outcome =
    "It comes back as a new version, with its functions and schemas. Pending packets finish on " +
    "their own version, and the file on disk is not touched.";
  const mayRestart = h("input", { type: "checkbox", name: "restart" });
  let applied = current;
  const isDone = await ask({
    title: `Roll back to v${version}?`,
    body: [
      // With the focus on a button, a long diff would open at its end.
      h("p.rollback-outcome", { tabindex: -1, autofocus: true }, outcome),
      h("pipo-diff", { ".diff": diff }),
      h("label.choice", null, mayRestart, "Restart the pipeline if the change needs that"),
    ],
    agree: "Roll back",
    isDangerous: true,
    act: async (entries) => {
      const restart = "restart" in entries;
      const done = await post("/pipelines/{name}/rollback", { name, version, restart }).catch(
        reworded,
      );
      applied = done.version;
      toast(told(done, version));
      for (const { message, hint } of done.warnings ?? []) {
        toastError({ message: String(message), hint: hint ? String(hint) : undefined });
      }
    },
  });
  if (isDone) go(link(["p", name, "versions", applied]));
}

/** @param {import("../../../core/api.js").Posted<"/pipelines/{name}/rollback">} done
 * @param {number} earlier */
function told({ changed, restarting, version }, earlier) {
  if (restarting.length) return `It drains, and then restarts on v${earlier}, as v${version}`;
  return changed ? `Rolled back to v${earlier}, as v${version}` : "That is in force already";
}

/** The engine's hint names a command. @param {unknown} error @returns {never} */
function reworded(error) {
  if (error instanceof ApiError && error.message.endsWith("needs a restart")) {
    error.hint = "tick the box above to allow that";
  }
  throw error;
}
