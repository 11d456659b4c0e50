// The offer to restart an engine that is older than what is installed.

import { post } from "../core/api.js";
import { h } from "../core/dom.js";
import { acting } from "../parts/actions.js";
import { emoji } from "../parts/text.js";
import { watch } from "./watch.js";

const restart = acting(async () => {
  await post("/engine/restart");
  watch.expect("restart");
});

export function restartBanner() {
  if (!watch.about?.code_changed) return null;
  return h(
    "div.restart-banner.row.info",
    { role: "status" },
    h(
      "p",
      null,
      h("strong.toned", null, "Another version of Pipo is installed. "),
      "Restart the engine to use it. Pipelines drain and start again.",
    ),
    h("button.small", { type: "button", onclick: restart }, emoji("🔄"), "Restart now"),
  );
}
