// The line of an edge, as cubic Bézier curves. Pure.

/** @typedef {{ x: number, y: number }} Point */
/** @typedef {[Point, Point, Point, Point]} Curve */

const SAMPLES = 12;

/** Level at every point. @param {Point[]} points @returns {Curve[]} */
export function through(points) {
  return points.slice(1).map((to, nth) => {
    const from = points[nth];
    const x = (from.x + to.x) / 2;
    return [from, { x, y: from.y }, { x, y: to.y }, to];
  });
}

/** @param {Point} from @param {Point} corner @param {Point} to @returns {Curve} */
export function around(from, corner, to) {
  return [from, corner, corner, to];
}

/** For an SVG path's `d`. @param {Curve[]} curves */
export function pathOf(curves) {
  const text = (/** @type {Point} */ { x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`;
  const rest = curves.map(([, ...points]) => `C${points.map(text).join(" ")}`);
  return `M${text(curves[0][0])}${rest.join("")}`;
}

/** Evenly spaced points, from one end to the other. @param {Curve[]} curves @param {number} steps */
export function along(curves, steps) {
  const points = curves.flatMap((curve) =>
    Array.from({ length: SAMPLES + 1 }, (_, nth) => at(curve, nth / SAMPLES)),
  );
  let length = 0;
  const reached = points.map(({ x, y }, nth) => {
    if (nth) length += Math.hypot(x - points[nth - 1].x, y - points[nth - 1].y);
    return length;
  });
  let next = 1;
  return Array.from({ length: steps + 1 }, (_, step) => {
    const goal = (length * step) / steps;
    while (next < points.length - 1 && reached[next] < goal) next++;
    const share = (goal - reached[next - 1]) / (reached[next] - reached[next - 1] || 1);
    return between(points[next - 1], points[next], share);
  });
}

/** @param {Point[]} points @param {number} share @returns {Point} */
function at(points, share) {
  if (points.length === 1) return points[0];
  const closer = points.slice(1).map((point, nth) => between(points[nth], point, share));
  return at(closer, share);
}

/** @param {Point} a @param {Point} b @param {number} share */
export function between(a, b, share) {
  return { x: a.x + (b.x - a.x) * share, y: a.y + (b.y - a.y) * share };
}
