// A route's branches, together with the wires that leave them.

import { refed } from "./feeding.js";
import { changedAt, freshName, mappingOf, renamedKey, withKey, without } from "./mappings.js";
import { Refusal } from "./refusal.js";
import { stepNamed } from "./steps.js";

// A dot would not be read as part of the name, and JavaScript puts keys that are numbers first.
const NAME = /^[A-Za-z_][A-Za-z0-9_-]*$/;

/** It goes before an `else`, and takes no packets until it has its condition.
 * @param {unknown} value @param {string} route @param {string} [name] */
export function addBranch(value, route, name) {
  const { path, body, branches } = stepNamed(value, route);
  const fresh = name ?? freshName("branch", branches);
  requireFree(fresh, branches);
  const last = branches.filter((branch) => mappingOf(body.route)[branch] === "else");
  return changedAt(value, [...path, "route"], (was) => withKey(was, fresh, "false", last));
}

/** @param {unknown} value @param {string} route @param {string} from @param {string} to */
export function renameBranch(value, route, from, to) {
  if (from === to) return mappingOf(value);
  const { path, branches } = stepNamed(value, route);
  requireFree(to, branches);
  // Its place among the others is not known here, and the first branch that fits wins.
  if (/^\d+$/.test(from) && branches.length > 1) {
    throw new Refusal("Rename a branch that is a number in the YAML, where it keeps its place.");
  }
  const renamed = changedAt(value, [...path, "route"], (was) => renamedKey(was, from, to));
  return refed(renamed, (entry) => entry === `${route}.${from}` && [`${route}.${to}`]);
}

/** @param {unknown} value @param {string} route @param {string} name */
export function removeBranch(value, route, name) {
  const { path, branches } = stepNamed(value, route);
  if (branches.every((branch) => branch === name)) {
    throw new Refusal("A route needs a branch. Remove the route itself instead.");
  }
  const fewer = changedAt(value, [...path, "route"], (was) => without(was, name));
  return refed(fewer, (entry) => entry === `${route}.${name}` && []);
}

/** @param {string} name @param {string[]} branches */
function requireFree(name, branches) {
  if (branches.includes(name)) throw new Refusal(`There is a branch called \`${name}\` already.`);
  if (NAME.test(name)) return;
  throw new Refusal("A branch's name is a letter or _, then letters, digits, _ or -.");
}
