// The page of the home's Telegram bots.

import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { useStyles } from "../../core/styles.js";
import { empty, shown } from "../../parts/states.js";
import { prose } from "../../parts/text.js";
import "./bot-card.js";
import { editBot } from "./editing.js";

useStyles(import.meta.url);

/** @import { Bot, BotList } from "./editing.js" */

const IN_FILE =
  "A token goes to the system keyring, or to `bots.json` where there is no keyring. Only the " +
  "engine's user can read that file, but a backup of the home holds it too.";
const HOW =
  "Send `/newbot` to @BotFather in Telegram, and paste the token here. Pipelines can then listen " +
  "with `via: telegram` and answer with `to: telegram`.";

class Bots extends Component {
  listing = this.read("/bots", () => ({}));
  /** What the keyring could not do at the last change. @type {string | undefined} */
  warning;

  /** @override */
  render() {
    const onclick = async () => {
      const saved = await editBot();
      if (saved) this.#changed(saved);
    };
    const lead = "Telegram bots for your pipelines. A change applies at a pipeline's next start.";
    return h(
      "div.stack.loose",
      { onchanged: (/** @type {CustomEvent<BotList>} */ event) => this.#changed(event.detail) },
      h(
        "header.row.between",
        null,
        h("div", null, h("h1", null, "Bots"), h("p.soft", null, lead)),
        h("button.primary", { type: "button", onclick }, "Add a bot"),
      ),
      shown(this.listing, ({ telegram }) => this.#list(telegram.bots)),
    );
  }

  /** @param {Bot[]} bots */
  #list(bots) {
    const cards = bots.map((bot) => h("pipo-bot.card.stack", { key: bot.name, ".bot": bot }));
    const isInFile = bots.some(({ token_in }) => token_in === "file");
    const title = isInFile ? "Tokens are kept in a file" : "The keyring needs a look";
    const text = this.warning ?? (isInFile && IN_FILE);
    return [
      text && h("div.notice.warn", null, h("strong", null, title), h("p", null, prose(text))),
      cards.length
        ? h("div.bots", null, cards)
        : h("div.card", null, empty("🤖", "No bots yet", h("p", null, prose(HOW)))),
    ];
  }

  /** @param {BotList} answer */
  async #changed({ warning }) {
    await this.listing.refresh();
    this.update({ warning });
  }
}

customElements.define("pipo-bots", Bots);
