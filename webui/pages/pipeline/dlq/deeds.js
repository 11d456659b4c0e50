// Replay or purge some dead letters, once the person has agreed to how many.

import { post } from "../../../core/api.js";
import { h } from "../../../core/dom.js";
import { plural } from "../../../core/wording.js";
import { ask } from "../../../parts/dialogs.js";
import { toast, toastError } from "../../../parts/toasts.js";
import { versionChoice } from "../../../parts/version-choice.js";

/**
 * @typedef {object} Desk what every button on the page needs to know
 * @property {string} name the pipeline's
 * @property {number} version the latest
 * @property {number} asOf what the counts on the page include
 * @property {boolean} canAct
 * @property {boolean} isPaused
 * @property {() => Promise<unknown>} changed
 */
/**
 * @typedef {object} Choice
 * @property {{ ids: string[] } | { group: string } | { all: true }} which
 * @property {number} count
 * @property {number} oldestVersion
 * @property {string} [cause] what they have in common
 */

/** @param {number} amount */
export const deadLetters = (amount) => plural(amount, "dead letter");

/**
 * @param {Desk} desk
 * @param {Choice} choice
 * @param {{ suffix?: string, whose?: string, look?: string }} labels `whose` is for screen readers
 */
export function deedButtons(desk, choice, { suffix = "", whose, look = "" }) {
  /** @param {string} verb @param {string} style @param {typeof replay} deed */
  const button = (verb, style, deed) =>
    h(
      `button${style}${look}`,
      {
        type: "button",
        disabled: !desk.canAct,
        "aria-label": [`${verb}${suffix}`, whose].join(" ").trim(),
        onclick: async () => (await deed(desk, choice)) && desk.changed(),
      },
      h("span", null, verb, h("span", { class: { "wide-only": look } }, suffix)),
    );
  return h("div.deeds", null, button("Replay", "", replay), button("Purge", ".danger", purge));
}

/** @param {Desk} desk @param {Choice} choice */
function replay(desk, choice) {
  const each = choice.count === 1 ? "It" : "Each";
  return ask({
    title: `Replay ${deadLetters(choice.count)}?`,
    body: [
      choice.cause && h("pre", null, choice.cause),
      h("p", null, `${each} runs again from the step that failed, calls and costs included.`),
      choice.oldestVersion < desk.version &&
        versionChoice(desk.version, `The version that ${each.toLowerCase()} failed on`),
      desk.isPaused && h("p.soft", null, "The pipeline is paused: nothing runs until it resumes."),
    ],
    agree: "Replay",
    act: async ({ version }) => {
      const args = { ...argumentsFor(desk, choice), current: version === "current" };
      const { replayed, skipped } = await post("/pipelines/{name}/dlq/replay", args);
      if (replayed || !skipped.length) toast(`Sent ${plural(replayed, "packet")} back on the way`);
      if (skipped.length) {
        const message = `${deadLetters(choice.count - replayed)} could not be replayed`;
        toastError({ message, hint: skipped[0].error });
      }
    },
  });
}

/** @param {Desk} desk @param {Choice} choice */
function purge(desk, choice) {
  const whose = choice.count === 1 ? "Its" : "Their";
  const spared = "ids" in choice.which ? "" : " Any that arrive meanwhile are kept.";
  return ask({
    title: `Purge ${deadLetters(choice.count)}?`,
    body: [
      choice.cause && h("pre", null, choice.cause),
      h("p", null, `${whose} data and trail are deleted for good.${spared}`),
    ],
    agree: "Purge",
    isDangerous: true,
    act: async () => {
      const { purged } = await post("/pipelines/{name}/dlq/purge", argumentsFor(desk, choice));
      toast(`Purged ${deadLetters(purged)}`);
    },
  });
}

/** @param {Desk} desk @param {Choice} choice */
function argumentsFor({ name, asOf }, { which }) {
  return "ids" in which ? { name, ...which } : { name, ...which, as_of: asOf };
}
