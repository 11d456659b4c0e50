// Distances and points along a line of corners. Pure.

import { headingOf } from "./projection.js";

/** @import { Point } from "../../graph/camera.js" */

/** Points at even distances, with the way that the lane goes there.
 * @param {Point[]} corners @param {number} count at least 2 */
export function stopsOn(corners, count) {
  const total = lengthOf(corners);
  let [nth, behind] = [0, 0];
  return Array.from({ length: count }, (_, stop) => {
    const far = (total * stop) / (count - 1);
    while (nth < corners.length - 2 && behind + apart(corners[nth], corners[nth + 1]) < far) {
      behind += apart(corners[nth], corners[++nth]);
    }
    const [from, to] = [corners[nth], corners[nth + 1]];
    const share = (far - behind) / apart(from, to);
    return { ...partWay(from, to, share), heading: headingOf(from, to) };
  });
}

/** @param {Point[]} corners */
export function lengthOf(corners) {
  return corners.slice(1).reduce((total, corner, nth) => total + apart(corners[nth], corner), 0);
}

/** @param {Point} a @param {Point} b */
export function apart(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** @param {Point} from @param {Point} to @param {number} share @returns {Point} */
export function partWay(from, to, share) {
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}
