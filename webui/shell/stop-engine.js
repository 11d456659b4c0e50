// The button that stops the engine, after saying what that does to each pipeline.

import { get, post } from "../core/api.js";
import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { count } from "../core/wording.js";
import { acting } from "../parts/actions.js";
import { ask } from "../parts/dialogs.js";
import { watch } from "./watch.js";

/** @typedef {import("../core/api.js").Shapes["Listed"]} Pipeline */

const MOST_NAMED = 12;

class StopEngine extends Component {
  /** @override */
  render() {
    return h(
      "button.danger",
      { type: "button", onclick: acting(stop) },
      powerSign(),
      "Stop engine",
    );
  }
}

customElements.define("pipo-stop-engine", StopEngine);

async function stop() {
  const { pipelines } = await get("/pipelines");
  const live = pipelines.filter(({ pid }) => pid !== null);
  const staying = live.filter(
    (each) => each.detached || each.foreground || each.state === "unreachable",
  );
  const draining = live.filter((each) => !staying.includes(each));
  const body = [
    !live.length && h("p", null, "No pipeline is running."),
    fate("warn", "These drain, and start again with the next engine", draining),
    fate("good", "These keep running", staying),
    h("p.soft", null, "The dashboard, and webhooks to its port, are off until you start it again."),
  ];
  const question = { title: "Stop the engine?", body, agree: "Stop engine", isDangerous: true };
  if (await ask({ ...question, act: () => post("/engine/stop") })) watch.expect("stop");
}

/** @param {string} tone @param {string} title @param {Pipeline[]} pipelines */
function fate(tone, title, pipelines) {
  const names = pipelines.slice(0, MOST_NAMED).map(({ name }) => name);
  const more = pipelines.length - names.length;
  const list = names.join(", ") + (more ? ` and ${count(more)} more` : "");
  return list && h("div.notice", { class: tone }, h("strong", null, title), h("p", null, list));
}

/** Drawn, since few fonts have ⏻. */
function powerSign() {
  const pen = { fill: "none", stroke: "currentColor", "stroke-width": 1.8 };
  return h(
    "svg",
    { viewBox: "0 0 16 16", width: 14, height: 14, "aria-hidden": true },
    h("path", { d: "M8 1.5v6M4.2 4a5.7 5.7 0 1 0 7.6 0", "stroke-linecap": "round", ...pen }),
  );
}
