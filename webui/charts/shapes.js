// Values as SVG paths, in a box that is stretched to fit: one unit wide for each, and 100 high.

import { h } from "../core/dom.js";

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {number} length @param {...import("../core/dom.js").Content} shapes */
export function canvas(length, ...shapes) {
  const viewBox = `0 0 ${length - 1} 100`;
  return h("svg", { viewBox, preserveAspectRatio: "none", "aria-hidden": true }, shapes);
}

/** It breaks at a null, and a lone value is a dot.
 * @param {(number | null)[]} values @param {number} top */
export function linePath(values, top = 1) {
  const pieces = values.map((value, x) => {
    if (value === null) return "";
    const point = `${x} ${(100 - (100 * value) / top).toFixed(1)}`;
    return (values[x - 1] ?? null) === null ? `M${point}h0` : `L${point}`;
  });
  return pieces.join("");
}

/** @param {(number | null)[]} values with no null @param {number} top */
export function areaPath(values, top = 1) {
  return `${linePath(values, top)}V100H0Z`;
}

/** Null wherever a value and both its neighbours are 0, so that a rare event draws no baseline.
 * @param {number[]} values */
export function aboveZero(values) {
  return values.map((value, x) => (value || values[x - 1] || values[x + 1] ? value : null));
}
