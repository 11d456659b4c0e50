// Save a packet as a fixture, and say how to run it.

import { ApiError, post } from "../../../../core/api.js";
import { h } from "../../../../core/dom.js";
import { copyButton, field } from "../../../../parts/actions.js";
import { ask } from "../../../../parts/dialogs.js";
import { prose } from "../../../../parts/text.js";

/** @typedef {import("../../../../core/api.js").Shapes["SavedFixture"]} Saved */

/** @param {string} name @param {string} id @returns {Promise<Saved | undefined>} */
export async function saveAsFixture(name, id) {
  /** @type {Saved | undefined} */
  let saved;
  /** @param {string} fixture @param {boolean} overwrite */
  const save = async (fixture, overwrite) => {
    const args = { name, packet_id: id, fixture: fixture || undefined, overwrite };
    saved = await post("/pipelines/{name}/packets/{packet_id}/fixture", args);
  };
  const input = h("input", {
    name: "fixture",
    pattern: "[A-Za-z0-9][A-Za-z0-9_\\-]*",
    maxlength: 100,
    placeholder: id,
    autocomplete: "off",
  });
  await ask({
    title: "Save as fixture",
    body: [
      h("p", null, prose("Its data is written beside the pipeline, where `pipo test` finds it.")),
      field(
        "Name",
        input,
        "Letters, digits, - and _. Look for personal data before you commit it.",
      ),
    ],
    agree: "Save",
    act: ({ fixture }) =>
      save(fixture, false).catch(async (error) => {
        if (!(error instanceof ApiError) || error.code !== "conflict") throw error;
        if (!(await askToOverwrite(error, () => save(fixture, true)))) throw error;
      }),
  });
  return saved;
}

/** @param {ApiError} conflict @param {() => Promise<unknown>} act */
function askToOverwrite(conflict, act) {
  const body = h("p", null, `${conflict.message}. Its data and its snapshot would be lost.`);
  return ask({
    title: "Overwrite that fixture?",
    body,
    agree: "Overwrite",
    isDangerous: true,
    act,
  });
}

/** @param {Saved} saved */
export function savedNotice({ file, pipeline_file: pipeline, replaced, stubs, notes }) {
  const quoted = /^[\w@%+=:,./-]+$/.test(pipeline)
    ? pipeline
    : `'${pipeline.replaceAll("'", "'\\''")}'`;
  const command = `pipo test ${quoted}`;
  return h(
    "div.notice.good.saved",
    { role: "status" },
    h("strong", null, replaced ? "Replaced " : "Saved ", h("span.mono", null, file)),
    h(
      "div.row",
      null,
      "Run it with",
      h("code", null, command),
      copyButton("Copy the command", () => command),
    ),
    stubs.length > 0 && h("p", null, `It holds the recorded results of ${stubs.join(", ")}.`),
    notes.map((note) => h("p", null, prose(note), ".")),
  );
}
