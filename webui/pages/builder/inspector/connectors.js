// Which connectors a block may use, and what becomes of its settings under another. Pure.

import { addStep } from "../edits/adding.js";
import { mappingOf, withKey, without } from "../edits/mappings.js";
import { offersOf, settingsFor } from "../edits/offers.js";
import { changeStep } from "../edits/steps.js";

/** @import { Schema } from "../../../forms/place.js" */
/** @import { Draft } from "../draft.js" */
/** @import { Mapping } from "../edits/mappings.js" */
/** @import { Step } from "../edits/steps.js" */
/** @typedef {Record<string, { description: string, with: Schema, label?: string }>} Connectors */

/** @type {Schema} */
export const NO_SETTINGS = { type: "object", properties: {} };

/** The key that names a block's connector. @param {Step} step */
export function verbOf({ kind }) {
  return kind === "input" ? "via" : kind === "output" ? "to" : kind;
}

/** A filter and a route have none. @param {Draft} draft @param {Step} step @returns {Connectors | null} */
export function connectorsFor({ catalog, exports }, { kind }) {
  if (kind === "filter" || kind === "route") return null;
  const own = { description: "A function of the `fn` module.", with: NO_SETTINGS };
  const functions = kind === "tap" || kind === "transform" ? exports : [];
  return {
    ...catalog[`${kind}s`],
    ...Object.fromEntries(functions.map((name) => [`fn.${name}`, own])),
  };
}

/** @param {Draft} draft @param {Step} step @param {string} uses @returns {Mapping} the new value */
export function withConnector(draft, step, uses) {
  const offers = offersOf(draft.catalog, draft.agents).filter(({ kind }) => kind === step.kind);
  const [old, offer] = [step.uses, uses].map((name) => offers.find((it) => it.uses === name));
  const kept = settingsKept(step.body.with, connectorsFor(draft, step)?.[uses].with);
  // One provider's model means nothing to another.
  if (step.kind === "agent") delete kept.model;
  const [was, starter] = [old, offer].map((it) => settingsFor(it?.starter ?? {}, step.id));
  const chosen = Object.entries(kept).filter(([key, it]) => it !== was[key] || !(key in starter));
  const settings = { ...kept, ...starter, ...Object.fromEntries(chosen) };
  const isOutput = offer?.kind === "output";
  return changeStep(
    isOutput ? addStep(draft.value, offer, null).value : draft.value,
    step.id,
    (body) => withSettings(withKey(body, verbOf(step), uses, ["with"]), verbOf(step), settings),
  );
}

/** Those that the schema takes too. @param {unknown} settings @param {Schema} [schema] @returns {Mapping} */
export function settingsKept(settings, { properties } = NO_SETTINGS) {
  const taken = Object.entries(mappingOf(settings)).filter(
    ([key, value]) =>
      Object.hasOwn(properties, key) && (properties[key].enum?.includes(value) ?? true),
  );
  return Object.fromEntries(taken);
}

/** @param {Mapping} body @param {string} verb which they follow @param {Mapping} settings */
export function withSettings(body, verb, settings) {
  const keys = Object.keys(body);
  if (!Object.keys(settings).length) return without(body, "with");
  return withKey(body, "with", settings, keys.slice(keys.indexOf(verb) + 1));
}
