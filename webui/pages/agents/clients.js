// MCP clients: those that wait for consent, those that are in, and how to connect one.

import { post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { link } from "../../core/router.js";
import { acting, copyButton } from "../../parts/actions.js";
import { ask } from "../../parts/dialogs.js";
import { badge } from "../../parts/text.js";
import { when } from "../../parts/time.js";
import { toast } from "../../parts/toasts.js";
import { quoted } from "../../source/unseen.js";

/** @import { Shapes } from "../../core/api.js" */

/** @param {Shapes["ClientRequest"][]} requests */
export function waitingClients(requests) {
  const rows = requests.map(({ id, client_name, redirect_host, sender, expires_at }) =>
    h(
      "li",
      { key: id },
      h(
        "div",
        null,
        h(
          "div.row",
          null,
          h("strong", null, quoted(client_name)),
          badge("plain", "unverified name"),
          badge("warn", h("i.dot"), "asks to connect"),
        ),
        h(
          "small",
          null,
          `From ${sender} · its token would go to `,
          quoted(redirect_host),
          " · expires ",
          when(expires_at),
        ),
      ),
      h("a.button.small.primary", { href: link(["connect", id]) }, "Decide"),
    ),
  );
  return rows.length > 0 && h("ul.card.entries", null, rows);
}

/** @param {Shapes["GrantList"]} access @param {() => Promise<unknown>} refresh */
export function connected({ grants, tokens }, refresh) {
  const granted = grants.map((grant) => {
    const used = grant.last_used_at ? ["last used ", when(grant.last_used_at)] : "never used";
    const onclick = acting(async () => (await disconnect(grant)) && refresh());
    const button = { type: "button", "aria-label": `Disconnect ${grant.name}`, onclick };
    const about = [
      "Calls itself ",
      quoted(grant.client_name),
      " · let in by ",
      quoted(grant.approved_by),
      " · ",
      used,
    ];
    return entry(grant.id, grant, about, h("button.small.danger", button, "Disconnect"));
  });
  const about = [
    "To end it, remove it from ",
    h("code", null, "config.yaml"),
    " and restart the engine",
  ];
  const fixed = tokens.map((token) =>
    entry(token.name, token, about, badge("plain", "static token")),
  );
  return h("ul.card.entries", null, granted, fixed);
}

export function howToConnect() {
  const address = `${location.origin}/mcp`;
  const command = `claude mcp add --transport http pipo ${address}`;
  return h(
    "div.stack.tight.how-to-connect",
    null,
    h(
      "div.row",
      null,
      h("pre.grow", null, command),
      copyButton("Copy the command", () => command),
    ),
    h(
      "p.soft",
      null,
      "Then sign in from ",
      h("code", null, "/mcp"),
      " in Claude Code, and you will be asked here what it may do. Any other MCP client with OAuth needs only that address.",
    ),
  );
}

/** @typedef {import("../../core/dom.js").Content} Content */
/** @param {string} key @param {Shapes["TokenInfo"]} terms @param {Content} about @param {Content} end */
function entry(key, { name, scope, pipelines }, about, end) {
  const reach = pipelines ? pipelines.join(", ") || "no pipeline" : "all pipelines";
  const title = h(
    "div.row",
    null,
    h("strong", null, name),
    badge("accent", scope),
    h("span.soft", null, `on ${reach}`),
  );
  return h("li", { key }, h("div", null, title, h("small", null, about)), end);
}

/** @param {Shapes["GrantInfo"]} grant */
function disconnect({ id, name }) {
  return ask({
    title: `Disconnect ${name}?`,
    body: h(
      "p",
      null,
      "Its tokens end at once, and it must ask again to come back. What it wrote or started stays as it is.",
    ),
    agree: "Disconnect",
    isDangerous: true,
    act: async () => {
      await post("/mcp/grants/{id}/revoke", { id });
      toast(`${name} is disconnected`);
    },
  });
}
