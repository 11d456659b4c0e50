// The shapes that a schema's value can be edited in, and what typed text means in each.

import { readJson, writeJson } from "../core/json.js";
import { Mistake } from "../parts/actions.js";
import { isMapping, same, schemaOf } from "./place.js";

/** @import { Schema } from "./place.js" */
/**
 * @typedef {object} Shape
 * @property {"value" | "text" | "choice" | "flag" | "fields" | "map" | "list" | "json"} kind
 * @property {string} label
 * @property {Schema} schema
 * @property {(value: unknown) => boolean} fits whether it can show the value without loss
 * @property {(text: string) => unknown} [read] throws a `Mistake`
 * @property {boolean} [isSpare] whether it is only for a value that no other can show
 * @property {boolean} [isNeeded] whether the value stays while its field is empty
 */

const MOST_ROWS = 100;
const DEEPEST = 12;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d{1,2})?$/;
const WORDS = { integer: "a whole number", number: "a number", boolean: "true or false" };

/** @type {Shape} */
export const JSON_SHAPE = {
  kind: "json",
  label: "JSON",
  schema: {},
  fits: () => true,
  read(text) {
    try {
      return text.trim() ? readJson(text) : undefined;
    } catch (error) {
      throw new Mistake(`This is not JSON yet: ${/** @type {Error} */ (error).message}`);
    }
  },
};

/** The last is JSON, which shows anything.
 * @param {Schema} schema @param {number} [depth] of its place @returns {Shape[]} */
export function shapesOf(schema, depth = 0) {
  const members = alternativesOf(schema);
  const free = members.find(({ type, enum: choices }) => !type && !choices);
  const json = { ...JSON_SHAPE, schema: free ?? {} };
  if (depth > DEEPEST) return [json];
  if (free) return [...freeShapes(free), json];
  const scalars = members.filter(({ type }) => type !== "array" && type !== "object");
  const nests = members.filter((member) => !scalars.includes(member)).map(nestShape);
  const isOpen = members.some((each) => each.properties && isMapping(each.additionalProperties));
  const text = scalars.length > 1 && scalars.find(({ type }) => type === "string");
  return [
    ...(scalars.length ? [scalarShape(scalars)] : []),
    ...nests,
    ...(text ? [{ ...textShape(text), isSpare: true }] : []),
    { ...json, isSpare: !isOpen },
  ];
}

/** @param {Pick<Shape, "kind">} shape @param {unknown} value */
export function textOf({ kind }, value) {
  if (value === undefined) return "";
  if (kind !== "json") return typeof value === "string" ? value : writeJson(value);
  const line = writeJson(value);
  return line.length > 40 ? writeJson(value, 2) : line;
}

/** The same thing as one or as a list, or else undefined. @param {unknown} value @param {Shape} shape */
export function reshaped(value, shape) {
  const only = Array.isArray(value) && value.length === 1 ? value[0] : undefined;
  const asText = typeof value === "object" && value ? undefined : textOf(shape, value);
  const forms = [value, only, isMapping(value) ? undefined : [value], asText];
  return value === undefined ? value : forms.find((it) => it !== undefined && shape.fits(it));
}

/** @param {Schema} schema @returns {Schema[]} each with one type, or none */
function alternativesOf({ anyOf, oneOf, ...own }) {
  const members = anyOf ?? oneOf;
  if (Array.isArray(members) && !own.properties) {
    return members.flatMap((member) => alternativesOf({ ...own, ...schemaOf(member) }));
  }
  if ("const" in own) return [{ ...own, type: undefined, enum: [own.const] }];
  if (own.enum) return [{ ...own, type: undefined }];
  const types = [own.type ?? (own.properties ? "object" : own.items && "array")].flat();
  return types.map((type) => ({ ...own, type }));
}

/** What is inside a free value is free too, and a template if the whole is.
 * @param {Schema} schema @returns {Shape[]} */
function freeShapes(schema) {
  const marks = Object.fromEntries(Object.entries(schema).filter(([key]) => key.startsWith("x-")));
  const typed = (/** @type {string[]} */ ...types) => types.map((type) => ({ ...schema, type }));
  return [
    scalarShape(typed("string", "number", "boolean", "null")),
    textShape(typed("string")[0]),
    nestShape({ type: "object", additionalProperties: marks }),
    nestShape({ type: "array", items: marks }),
  ];
}

/** In this, `42` is text too. @param {Schema} schema @returns {Shape} */
function textShape(schema) {
  return { ...scalarShape([schema]), kind: "text", label: "Text" };
}

/** @param {Schema} schema @returns {Shape} */
function nestShape(schema) {
  const isList = schema.type === "array";
  return {
    kind: isList ? "list" : schema.properties ? "fields" : "map",
    label: schema.title ?? (isList ? "List" : "Fields"),
    schema,
    fits: (value) =>
      (value === null || (isList ? Array.isArray(value) : isMapping(value))) &&
      Object.keys(Object(value)).length <= MOST_ROWS,
  };
}

/** One control takes all of a union's plain values. @param {Schema[]} members @returns {Shape} */
function scalarShape(members) {
  const types = members.flatMap(({ type }) => type ?? []);
  const choices = members.flatMap((member) => member.enum ?? []);
  const text = members.find(({ type }) => type === "string");
  const schema = { ...(text ?? members[0]), enum: choices.length ? choices : undefined };
  const shape = { label: "Value", schema };
  if (!types.length) {
    return { ...shape, kind: "choice", fits: (it) => typeof it !== "object" || it === null };
  }
  if (!choices.length && same(types, ["boolean"])) {
    return { ...shape, kind: "flag", fits: (value) => typeof value === "boolean" };
  }
  const read = (/** @type {string} */ typed) => meaningOf(typed, types, choices);
  /** @param {unknown} value */
  const fits = (value) => {
    if (typeof value === "object" && value) return false;
    try {
      return read(textOf({ kind: "value" }, value)) === value;
    } catch {
      return false;
    }
  };
  return { ...shape, kind: "value", read, fits };
}

/** Where text is allowed, it is a number only if the number is written just so: `007` is text.
 * @param {string} text @param {string[]} types @param {unknown[]} choices */
function meaningOf(text, types, choices) {
  const takesText = types.includes("string");
  const word = takesText ? text : text.trim();
  const choice = choices.find((each) => textOf({ kind: "value" }, each) === word);
  if (choice !== undefined) return choice;
  if (types.includes("boolean") && /^(true|false)$/.test(word)) return word === "true";
  if (types.includes("null") && word === "null") return null;
  if (NUMBER.test(word) && word.length < 300) {
    const number = readJson(word);
    const isWhole = typeof number === "bigint" || Number.isInteger(number);
    const isTaken = types.includes("number") || (isWhole && types.includes("integer"));
    if (isTaken && (!takesText || String(number) === word)) return number;
  }
  if (takesText) return text;
  const kinds = Object.entries(WORDS).flatMap(([type, words]) =>
    types.includes(type) ? words : [],
  );
  throw new Mistake(`This takes ${[...kinds, ...choices].join(" or ")}.`);
}
