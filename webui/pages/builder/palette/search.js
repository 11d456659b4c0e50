// Which offers fit what was typed. Pure.

/** @import { Offer } from "../edits/offers.js" */

/** Every word must occur. Those named so come first. @param {Offer[]} offers @param {string} typed */
export function matching(offers, typed) {
  const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (/** @type {string} */ text) =>
    words.every((word) => text.toLowerCase().includes(word));
  const nameOf = (/** @type {Offer} */ { title, uses, kind }) => `${title} ${uses ?? ""} ${kind}`;
  const named = offers.filter((offer) => fits(nameOf(offer)));
  const described = offers.filter((offer) => fits(`${nameOf(offer)} ${offer.description}`));
  return [...new Set([...named, ...described])];
}
