// Start a pipeline from its file, and what a first visit shows.

import { post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { go, link } from "../../core/router.js";
import { field, Mistake, VERBATIM } from "../../parts/actions.js";
import { ask } from "../../parts/dialogs.js";
import { empty } from "../../parts/states.js";
import { toast } from "../../parts/toasts.js";

export function waysToBegin() {
  return h("div.row", null, [
    h("button", { type: "button", onclick: askForFile }, "Start a file…"),
    h("a.button.primary", { href: link(["build"]) }, "New pipeline"),
  ]);
}

export function firstRun() {
  return h(
    "div.card",
    null,
    empty(
      "🌱",
      "No pipelines yet",
      h("p", null, "A pipeline is one small file. Build one from blocks, or start one you have."),
      waysToBegin(),
      h("p", null, "One that you make in a terminal shows up here too:"),
      h("pre", null, "pipo new hello\npipo start hello/hello.pipo"),
    ),
  );
}

async function askForFile() {
  const path = h("input.mono", {
    name: "file",
    required: true,
    placeholder: "/home/you/orders/orders.pipo",
    ...VERBATIM,
  });
  let name = "";
  const act = async (/** @type {Record<string, string>} */ { file }) => {
    name = await start(file.trim());
  };
  const body = field("Path of the .pipo file", path, "On the machine that runs the engine.");
  if (await ask({ title: "Start a pipeline", body, agree: "Start", act })) {
    toast(`Started ${name}`);
    go(link(["p", name]));
  }
}

/** @param {string} file */
async function start(file) {
  if (!file.startsWith("/")) {
    throw new Mistake("the path must begin with /", "`realpath orders.pipo` prints the whole path");
  }
  return (await post("/pipelines", { file })).name;
}
