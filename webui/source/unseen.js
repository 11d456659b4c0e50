// Spell out every character that leaves no mark, for someone who must see all of a text.

import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";

useStyles(import.meta.url);

// Fillers and variation selectors count as letters or marks, and JavaScript takes most in a name.
const UNSEEN = /(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc]/gu;
const RUNS = new RegExp(`((?:${UNSEEN.source}){1,1000})`, "u");
const MOST_MARKED = 20;

/** @param {string} text */
export const hasUnseen = (text) => text.search(UNSEEN) >= 0;

/** With `⟨U+200B⟩` in place of each. @param {string} text */
export function spelledOut(text) {
  return text.replace(UNSEEN, (character) => {
    const code = character.codePointAt(0) ?? 0;
    return `⟨U+${code.toString(16).toUpperCase().padStart(4, "0")}⟩`;
  });
}

/** The same, and highlighted unless there are very many. @param {string} text */
export function marked(text) {
  const pieces = text.split(RUNS);
  if (pieces.length > 2 * MOST_MARKED + 1) return spelledOut(text);
  return pieces.map((piece, index) =>
    index % 2 ? h("mark.unseen", null, spelledOut(piece)) : piece || null,
  );
}

/** Someone else's words, which cannot reorder or paint over those around. @param {string} text */
export function quoted(text) {
  return h("bdi.quoted", null, marked(text.replace(/\s*\n/g, "\n")));
}
