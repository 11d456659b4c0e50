// The switch that lets what agents write run unread.

import { post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { acting } from "../../parts/actions.js";
import { ask } from "../../parts/dialogs.js";

const TITLE = "Auto-approve agent pipelines";

/** @param {boolean} isOn @param {() => Promise<unknown>} refresh */
export function autoApprove(isOn, refresh) {
  const set = () => post("/settings/agents", { auto_approve: !isOn });
  const onclick = acting(async () => {
    await (isOn ? set() : confirm(set));
    await refresh();
  });
  const meaning = isOn
    ? h("p.bad.toned", null, "On: any agent with the author scope can run any program as you.")
    : h("p.soft", null, "Off: a pipeline that an agent writes starts only once you approve it.");
  const control = {
    type: "button",
    role: "switch",
    "aria-checked": isOn,
    "aria-label": TITLE,
    onclick,
  };
  const row = h(
    "li",
    null,
    h("div", null, h("strong", null, TITLE), meaning),
    h("button.switch", control),
  );
  return h("ul.card.entries", null, row);
}

/** @param {() => Promise<unknown>} act */
function confirm(act) {
  const consequences = [
    "Each pipeline that an agent writes is approved unread, and the agent can start it.",
    "Its proposals to such pipelines are no longer all held for you.",
    "Whoever can steer that agent, even through a packet or a web page that it reads, can do the same.",
  ];
  const warning =
    "An agent with the author scope will be able to run any program as you, with your files and secrets.";
  return ask({
    title: "Let agents run what they write?",
    body: [
      h("div.notice.bad", null, h("strong", null, warning)),
      consequences.map((each) => h("p", null, each)),
    ],
    agree: "Turn on",
    isDangerous: true,
    act,
  });
}
