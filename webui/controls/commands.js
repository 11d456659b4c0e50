// What can be asked of a pipeline, in which states, and what is confirmed first.

import { post } from "../core/api.js";

/** @typedef {import("../core/api.js").Shapes["Listed"]} Controlled */

/** @param {Controlled} pipeline */
export function commandsFor({ pid }) {
  const run = (/** @type {Controlled} */ { name }) => post(pid ? "/pipelines/{name}/stop" : "/pipelines/{name}/start", { name });
  return [{ label: pid ? "Stop" : "Start", run }];
}
