// Give a running pipeline the draft as a new version, and then save it.

import { mayRun } from "../../../controls/commands.js";
import { get, post } from "../../../core/api.js";
import { h } from "../../../core/dom.js";
import { link } from "../../../core/router.js";
import { unifiedDiff } from "../../../diffs/comparing.js";
import { field, Mistake } from "../../../parts/actions.js";
import { ask } from "../../../parts/dialogs.js";
import { toast } from "../../../parts/toasts.js";
import { leaveToWrite, opening } from "./conflict.js";
import { write } from "./saving.js";

/** @import { Shapes } from "../../../core/api.js" */
/** @import { OpenFile } from "./open-file.js" */
/** @typedef {{ open: OpenFile, name: string, source: string, hash: string | null }} Change */

const REASON = "edited in the builder";

/** @param {OpenFile} open @param {string} name of the pipeline that runs from it */
export async function applyLive(open, name) {
  await open.draft.settled();
  const { source } = open.draft;
  const leave = await leaveToWrite(open, source, await open.read());
  if (!leave) return;
  const change = { open, name, source, hash: leave.hash };
  const proposal = await propose(change);
  if (!proposal) return;
  const { applied_version: version, problems } = proposal;
  if (!version && problems.every(needsRestart)) return restart(change, problems);
  const href = link(["p", name, "versions", version ?? ""]);
  if (version) toast(`${name} now runs `, h("a", { href }, `v${version}`));
  else toast(`${name} runs this already, but for comments and layout`);
  await write(open, source, leave.hash);
}

/** Gives nothing if the person backs out. A refusal stays in the dialog. @param {Change} change */
async function propose(change) {
  const { open, name, source } = change;
  const { current } = await get("/pipelines/{name}/versions", { name });
  const base = Number(current);
  const { definition } = await get("/pipelines/{name}/versions/{version}", { name, version: base });
  const inForce = { name: `v${base}`, text: String(definition) };
  const diff = unifiedDiff(inForce, { name: "draft", text: source });
  const isFromFile = !unifiedDiff(inForce, { name: "file", text: open.saved }).includes("\n@@");
  /** @type {Shapes["Proposal"] | undefined} */
  let proposal;
  const isDone = await ask({
    title: `Apply to ${name}?`,
    body: [
      opening(
        "New packets use it at once, and pending ones finish on their own version. ",
        "Schemas and functions are taken as they are on disk. ",
        "The file is saved once it is applied.",
      ),
      !isFromFile && h("p.notice.warn", null, `v${base} differs from the saved file, too.`),
      h("pipo-diff", { ".diff": diff }),
      field("Reason", h("input", { name: "reason", placeholder: REASON, maxlength: 2000 })),
    ],
    agree: "Apply",
    act: async (entries) => {
      await requireUntouched(change);
      const terms = { base_version: base, reason: entries.reason.trim() || REASON };
      const args = { name, source, ...terms, by: "ui", apply: true };
      proposal = await post("/pipelines/{name}/proposals", args);
      requireUsable(proposal);
    },
  });
  return isDone ? proposal : undefined;
}

/** Throws unless it is applied, changes nothing, or lacks only a restart.
 * @param {Shapes["Proposal"]} proposal */
function requireUsable({ state, problems, diagnostics, decision, held_because, apply_error }) {
  const faults = problems.filter((each) => each.code !== "no_change" && !needsRestart(each));
  if (state === "applied" || (problems.length && !faults.length)) return;
  const reasons = faults.map(({ code, message }) =>
    code === "invalid_pipeline" ? "it has errors" : message,
  );
  const why = reasons.join("; ") || decision || apply_error?.error || held_because.join("; ");
  const isStale = faults.some(({ code }) => code === "stale_base");
  const next = isStale ? "cancel, and apply again to see the new difference" : faults[0]?.hint;
  const hint = `${next && !diagnostics.length ? `${next}. ` : ""}The file was not changed.`;
  throw Object.assign(new Mistake(`not applied: ${why}`, hint), { body: { diagnostics } });
}

/** @param {Shapes["Problem"]} problem */
function needsRestart({ code, path }) {
  return code === "bound_change" && path !== "name";
}

/** The file may have changed while the dialog was open. @param {Change} change */
async function requireUntouched({ open, hash }) {
  if ((await get("/builder/disk", { file: open.draft.file })).hash === hash) return;
  throw new Mistake("the file has just changed on disk", "cancel, and apply again to see how");
}

/** @param {Change} change @param {Shapes["Problem"][]} problems */
async function restart({ open, name, source, hash }, problems) {
  const keys = problems.map(({ path }, nth) => [nth > 0 && ", ", h("code", null, path)]);
  const outcome = ` cannot be made while ${name} runs, so nothing has been applied or saved.`;
  const isAgreed = await ask({
    title: "This change needs a restart",
    body: [
      h("p", null, "A change to ", keys, outcome),
      h("p", null, "It can start again from the saved file, and keeps its pending packets."),
    ],
    agree: "Save and restart",
  });
  if (!isAgreed || !(await write(open, source, hash)) || !(await mayRun(name))) return;
  const { version } = await post("/pipelines/{name}/restart", { name, by: "ui" });
  toast(`Restarted ${name} on version ${version}`);
}
