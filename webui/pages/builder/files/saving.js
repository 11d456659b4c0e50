// Save a draft, and start it.

import { mayRun } from "../../../controls/commands.js";
import { ApiError, post } from "../../../core/api.js";
import { h } from "../../../core/dom.js";
import { link } from "../../../core/router.js";
import { plural } from "../../../core/wording.js";
import { toast } from "../../../parts/toasts.js";
import { leaveToWrite } from "./conflict.js";

/** @import { OpenFile } from "./open-file.js" */

/** @param {OpenFile} open */
export async function save(open) {
  await open.draft.settled();
  const { source, diagnostics } = open.draft;
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  if (!(await write(open, source)) || !errors) return;
  toast(`Saved ${open.name}. It cannot run with its ${plural(errors, "error")}.`);
}

/** @param {OpenFile} open */
export async function saveAndRun(open) {
  await open.draft.settled();
  if (!(await write(open, open.draft.source))) return;
  if (open.approval && !(await mayRun(open.approval.name))) return;
  const { name } = await post("/pipelines", { file: open.draft.file });
  open.runsAs = name;
  toast("Started ", h("a", { href: link(["p", name]) }, name));
}

/**
 * Says whether it was written. It asks before it replaces what someone else wrote.
 * @param {OpenFile} open @param {string} source @param {string | null} [expect] as agreed before
 * @returns {Promise<boolean>}
 */
export async function write(open, source, expect) {
  try {
    await open.write(source, expect);
    return true;
  } catch (error) {
    if (!(error instanceof ApiError && error.code === "conflict" && "hash" in error.body)) {
      throw error;
    }
  }
  const leave = await leaveToWrite(open, source, await open.read());
  return leave ? write(open, source, leave.hash) : false;
}
