// The fields of a login as password managers know them, and what every change of one shares.

import { ApiError } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { duration } from "../../core/wording.js";
import { field, Mistake, VERBATIM } from "../../parts/actions.js";

const SHORTEST = 10;

export const USERNAME = { name: "username", autocomplete: "username", required: true, ...VERBATIM };

/** @param {string} label @param {string} name */
export function currentPassword(label, name) {
  const props = { name, type: "password", autocomplete: "current-password", required: true };
  return field(label, h("input", props));
}

/** Read them with `chosenPassword`. @param {string} label */
export function newPassword(label) {
  const props = { type: "password", autocomplete: "new-password", required: true };
  const first = h("input", { ...props, name: "password", minlength: SHORTEST });
  return [
    field(label, first, `At least ${SHORTEST} characters. A few words make a good one.`),
    field("Type it again", h("input", { ...props, name: "again" })),
  ];
}

/** @param {Record<string, string>} entries */
export function chosenPassword({ password, again }) {
  if (password !== again) throw new Mistake("the two passwords differ", "type the same in both");
  return password;
}

/** Words the wait after too many tries. @param {Promise<unknown>} request */
export async function limited(request) {
  try {
    await request;
  } catch (error) {
    if (!(error instanceof ApiError && error.code === "rate_limited")) throw error;
    const wait = error.hint.replace(/\b(\d+)s\b/, (_, seconds) => duration(seconds * 1000));
    const wayOut = "If you are locked out, run `pipo owner reset` on the engine's machine.";
    throw new Mistake("too many tries", `${wait}. ${wayOut}`);
  }
}

/**
 * Load the dashboard afresh, which leaves nothing of the last login or its end in memory.
 * The present address goes from the tab's history, with any code or token in it.
 * @param {string} address
 */
export function startOver(address) {
  history.replaceState(null, "", address);
  location.reload();
}
