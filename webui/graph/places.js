// Where someone has put the steps of one file, on each stage. Kept in this browser.

import { recall, remember } from "../core/remembered.js";

/** @import { Point } from "./camera.js" */
/** @import { Node } from "./model.js" */
/** @typedef {Map<string, Point>} Places by step, in whatever unit the stage counts in */

const MOST_PLACES = 1000;

/** @param {string} key @param {string} stage @returns {Places} */
export function placesAt(key, stage) {
  const entries = Object.entries(recall(`places:${key}`)?.[stage] ?? {});
  return new Map(entries.filter(([, at]) => Number.isFinite(at?.x) && Number.isFinite(at?.y)));
}

/** @param {string} key @param {string} stage @param {Places} places */
export function keepPlaces(key, stage, places) {
  const kept = Object.fromEntries([...places].slice(-MOST_PLACES));
  remember(`places:${key}`, { ...recall(`places:${key}`), [stage]: kept });
}

/** A step that was renamed stays where it was on every stage, however the rename was made.
 * @param {string} key @param {Node[]} before @param {Node[]} after */
export function followRename(key, before, after) {
  if (before.length !== after.length) return;
  const changed = after.flatMap((node, nth) => (node.id === before[nth].id ? [] : [nth]));
  if (changed.length !== 1) return;
  for (const stage of Object.keys(recall(`places:${key}`) ?? {})) {
    const places = placesAt(key, stage);
    const place = places.get(before[changed[0]].id);
    if (!place) continue;
    places.delete(before[changed[0]].id);
    keepPlaces(key, stage, places.set(after[changed[0]].id, place));
  }
}

/** For a draft that is given another file, unless that has its own.
 * @param {string} from @param {string} to */
export function copyPlaces(from, to) {
  remember(`places:${to}`, recall(`places:${to}`) ?? recall(`places:${from}`));
}
