// What the parts of a form are made of.

import { h } from "../core/dom.js";

/** @import { Content } from "../core/dom.js" */
/** @import { Place, Problem } from "./place.js" */

/**
 * The control for a place, with its help and problems.
 * @param {Place} place
 * @param {object} [around]
 * @param {Content} [around.title]
 * @param {Content} [around.tools] beside the title
 * @param {string | number} [around.key]
 */
export function fieldOf(place, { title, tools, key } = {}) {
  return h("pipo-field", {
    key,
    "data-key": key,
    ".place": place,
    ".heading": title,
    ".tools": tools,
  });
}

/** @param {Problem[]} problems */
export function problemsShown(problems) {
  return problems.map(({ isError, content }) =>
    h(`div.form-problem.${isError ? "bad" : "warn"}`, null, content),
  );
}

/** @param {string} sign @param {string} label @param {() => void} act @param {boolean} [isIdle] */
export function tool(sign, label, act, isIdle = false) {
  const onclick = (/** @type {any} */ { currentTarget: button }) => {
    const holder = button.closest("[data-key]")?.parentElement;
    act();
    // A row that goes takes its button along, and the focus must not fall out of the form.
    setTimeout(() => {
      if (document.activeElement === document.body) focusIn(holder?.lastElementChild);
    });
  };
  // A disabled button would drop the focus as its row reaches the end.
  const state = { "aria-disabled": isIdle, onclick: isIdle ? null : onclick };
  const named = { "aria-label": label, title: label };
  return h("button.quiet.tool", { type: "button", ...named, ...state }, sign);
}

/** @param {string} name @param {number} nth @param {number} amount @param {(to: number) => void} move */
export function movers(name, nth, amount, move) {
  return (
    amount > 1 && [
      tool("↑", `Move ${name} up`, () => move(nth - 1), nth === 0),
      tool("↓", `Move ${name} down`, () => move(nth + 1), nth === amount - 1),
    ]
  );
}

/** @param {string} text @param {string} label @param {() => void} onclick @param {string} [title] */
export function adder(text, label, onclick, title) {
  return h(
    "button.adder",
    { key: text, type: "button", "aria-label": label, title, onclick },
    `+ ${text}`,
  );
}

/** @template T @param {T[]} items @param {number} from @param {number} to */
export function moved(items, from, to) {
  return items.toSpliced(from, 1).toSpliced(to, 0, items[from]);
}

/** @param {Element | null | undefined} part */
export function focusIn(part) {
  const first = part?.querySelector("input, textarea, select:not(.shapes), .adder");
  if (first instanceof HTMLElement) first.focus();
  if (first instanceof HTMLInputElement) first.select();
}
