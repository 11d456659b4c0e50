// The dialogs that add, change and remove a bot. Each gives the engine's answer, unless cancelled.

import { get, post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { readJson } from "../../core/json.js";
import { field, Mistake, VERBATIM } from "../../parts/actions.js";
import { ask } from "../../parts/dialogs.js";
import { prose } from "../../parts/text.js";
import { toast } from "../../parts/toasts.js";

/** @typedef {import("../../core/api.js").Got<"/bots">} BotList */
/** @typedef {BotList["telegram"]["bots"][number]} Bot */

export const TELEGRAM = "https://api.telegram.org";

const PLAIN = { autocomplete: "off", ...VERBATIM };
const NAME_RULE = "Lower-case letters and digits, with _ or - after the first.";
const NAME = {
  name: "name",
  required: true,
  pattern: "[a-z0-9][a-z0-9_\\-]{0,63}",
  title: NAME_RULE,
};

/** @param {Bot} [bot] none adds one */
export async function editBot(bot) {
  /** @type {BotList | undefined} */
  let answer;
  const act = async (/** @type {Record<string, string>} */ entries) => {
    const { name, token, poll_every, api } = entries;
    const allow = idsIn(entries.allow);
    if (!bot) await requireFree(name);
    const naming = bot && bot.name !== name ? { name: bot.name, rename: name } : { name };
    const settings = { token: token || undefined, allow, poll_every, api };
    answer = await post("/bots/telegram/{name}", { ...naming, ...settings });
    toast(`${bot ? "Saved" : "Added"} ${name}`);
  };
  const title = bot ? `Edit ${bot.name}` : "Add a bot";
  await ask({ title, body: fields(bot), agree: bot ? "Save" : "Add", act });
  return answer;
}

/** @param {Bot} bot */
export async function removeBot({ name, default: isDefault, token }) {
  /** @type {BotList | undefined} */
  let answer;
  const act = async () => {
    answer = await post("/bots/telegram/{name}/delete", { name });
    toast(`Removed ${name}`);
  };
  const body = h(
    "p",
    null,
    !token && "Pipo forgets its token. ",
    "A pipeline that names this bot will not start again. ",
    isDefault && "The first bot that is left, if any, becomes the default.",
  );
  await ask({ title: `Remove ${name}?`, body, agree: "Remove", isDangerous: true, act });
  return answer;
}

/** @param {Bot} [bot] */
function fields(bot) {
  /** @param {import("../../core/dom.js").Props} props */
  const input = (props) => h("input", { ...PLAIN, ...props });
  return [
    field(
      "Name",
      input({ ...NAME, value: bot?.name }),
      bot ? "After a rename, change the pipelines that name it." : NAME_RULE,
    ),
    field(
      "Token",
      input({ name: "token", type: "password", required: !bot, placeholder: bot && "Unchanged" }),
      prose("From @BotFather, and never shown again. Or a reference such as `env:BOT_TOKEN`."),
    ),
    field(
      "Chats and users that it hears",
      input({ name: "allow", value: bot?.allow.join(", ") }),
      "Ids, with commas between. Write to a running bot once, and its pipeline's log shows yours.",
    ),
    h(
      "details.more-of-a-bot",
      null,
      h("summary", null, "Advanced"),
      h(
        "div.stack",
        null,
        field(
          "Longest wait for a message",
          input({ name: "poll_every", value: bot?.poll_every, placeholder: "25s" }),
        ),
        field(
          "Bot API server",
          input({ name: "api", value: bot?.api, placeholder: TELEGRAM }),
          bot && "To change it, give the token again.",
        ),
      ),
    ),
  ];
}

/** @param {string} text @returns {number[]} */
function idsIn(text) {
  const words = new Set(text.split(/[\s,;]+/).filter(Boolean));
  if ([...words].some((word) => !/^-?[1-9]\d*$/.test(word))) {
    // It is not repeated: a token may have been pasted into the wrong field.
    throw new Mistake(
      "an id is a whole number, not a name",
      "such as `123456789` or `-1001234567890`",
    );
  }
  return [...words].map((word) => readJson(word));
}

/** The engine takes a known name as a change to that bot. @param {string} name */
async function requireFree(name) {
  const { telegram } = await get("/bots");
  if (telegram.bots.some((bot) => bot.name === name)) {
    throw new Mistake(
      `there is a bot \`${name}\` already`,
      "choose another name, or edit that one",
    );
  }
}
