// Changes to a JSON Schema's fields. A keyword that is not concerned stays as it is. Pure.

import { isMapping } from "../../../../forms/place.js";
import { mappingOf, renamedKey, withKey, without } from "../../edits/mappings.js";

/** @import { Schema } from "../../../../forms/place.js" */

export const TYPES = {
  string: "Text",
  number: "Number",
  integer: "Whole number",
  boolean: "Yes or no",
  object: "Fields",
  array: "List",
  any: "Anything",
};
/** @type {Record<string, Schema>} */
const STARTS = {
  object: { properties: {}, additionalProperties: false },
  array: { items: { type: "string" } },
};
const OF_ONE_TYPE = ["enum", "properties", "required", "additionalProperties", "items"];
const BEYOND = ["$ref", "anyOf", "oneOf", "allOf", "const", "not"];

/** Null for one that only JSON can show. @param {unknown} schema @returns {string | null} */
export function typeOf(schema) {
  if (!isMapping(schema)) return null;
  const { type, properties = {}, required = [] } = schema;
  if (!isMapping(properties) || !Array.isArray(required)) return null;
  if (type !== undefined)
    return typeof type === "string" && Object.hasOwn(TYPES, type) ? type : null;
  if (BEYOND.some((key) => key in schema)) return null;
  return schema.properties ? "object" : "any";
}

/** @param {Schema} schema @param {string} type @returns {Schema} */
export function withType(schema, type) {
  const rest = without(schema, ...OF_ONE_TYPE);
  if (type === "any") return without(rest, "type");
  return { ...withKey(rest, "type", type, Object.keys(rest)), ...STARTS[type] };
}

/** @param {Schema} schema @param {string} name @param {unknown} field */
export function withField(schema, name, field) {
  return withKey(schema, "properties", withKey(schema.properties, name, field));
}

/** @param {Schema} schema @param {string} name */
export function withoutField(schema, name) {
  return withKey(requiring(schema, name, false), "properties", without(schema.properties, name));
}

/** @param {Schema} schema @param {string} from @param {string} to @returns {Schema} */
export function withFieldRenamed(schema, from, to) {
  const renamed = withKey(schema, "properties", renamedKey(mappingOf(schema.properties), from, to));
  /** @type {string[] | undefined} */
  const required = schema.required;
  if (!required) return renamed;
  return { ...renamed, required: [...new Set(required.map((it) => (it === from ? to : it)))] };
}

/** @param {Schema} schema @param {string} name @param {boolean} isRequired */
export function requiring(schema, name, isRequired) {
  /** @type {string[]} */
  const was = schema.required ?? [];
  if (was.includes(name) === isRequired) return schema;
  const required = isRequired ? [...was, name] : was.filter((each) => each !== name);
  return required.length ? withKey(schema, "required", required) : without(schema, "required");
}
