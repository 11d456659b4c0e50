// One bot, with what can be done to it. Fires `changed` with the engine's answer.

import { post } from "../../core/api.js";
import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { count } from "../../core/wording.js";
import { acting } from "../../parts/actions.js";
import { facts } from "../../parts/facts.js";
import { problem } from "../../parts/states.js";
import { badge, emoji } from "../../parts/text.js";
import { toast } from "../../parts/toasts.js";
import { editBot, removeBot, TELEGRAM } from "./editing.js";

/** @import { Bot, BotList } from "./editing.js" */
/** @typedef {import("../../core/api.js").Posted<"/bots/telegram/{name}/test">} Tested */

const MOST_IDS = 8;

class BotCard extends Component {
  bot = /** @type {Bot} */ ({});
  /** @type {Tested | undefined} */
  tested;

  /** @override */
  render() {
    const { bot } = this;
    const { name } = bot;
    const test = async () => {
      this.update({ tested: undefined });
      this.update({ tested: await post("/bots/telegram/{name}/test", { name }) });
    };
    const promote = async () => {
      this.fire("changed", await post("/bots/telegram/{name}", { name, default: true }));
      this.querySelector("button")?.focus(); // its own button is about to go
      toast(`${name} is now the default`);
    };
    return [
      h(
        "header",
        null,
        emoji("🤖"),
        h("h2", null, name),
        bot.default && badge("accent", "default"),
      ),
      about(bot),
      this.tested && verdict(this.tested),
      h(
        "footer.row",
        null,
        button("Test", test),
        button("Edit", async () => this.#took(await editBot(bot))),
        !bot.default && button("Make default", promote),
        button("Remove", async () => this.#took(await removeBot(bot)), "quiet danger"),
      ),
    ];
  }

  /** @param {BotList | undefined} answer */
  #took(answer) {
    if (!answer) return;
    this.update({ tested: undefined });
    this.fire("changed", answer);
  }
}

customElements.define("pipo-bot", BotCard);

/** @param {string} label @param {() => Promise<unknown>} act @param {string} [look] */
function button(label, act, look) {
  return h("button.small", { type: "button", class: look, onclick: acting(act) }, label);
}

/** @param {Bot} bot */
function about({ token, token_in, bot_id, allow, api }) {
  const place =
    token_in === "file" ? badge("warn", "in bots.json") : badge("good", "in the keyring");
  const more = allow.length > MOST_IDS && ` and ${count(allow.length - MOST_IDS)} more`;
  const heard = allow.length
    ? [h("span.mono", null, allow.slice(0, MOST_IDS).join(", ")), more]
    : h("span.soft", null, "Nobody yet, so it only sends");
  const masked = h("div.row", null, h("span.mono", null, `${bot_id}:••••••`), place);
  return facts({
    Token: token ? h("code", null, token) : masked,
    Hears: heard,
    Server: api !== TELEGRAM && h("span.mono", null, api),
  });
}

/** @param {Tested} tested */
function verdict({ ok, name, username, error = "", hint }) {
  if (!ok) return problem({ message: error, hint });
  const who = `Telegram knows it as ${name}${username ? ` (@${username})` : ""}.`;
  return h("div.notice.good", { role: "status" }, h("strong", null, "It works"), h("p", null, who));
}
