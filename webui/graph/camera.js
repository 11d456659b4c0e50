// Which part of a drawing shows in a frame, and how large. Pure.

/** @typedef {{ x: number, y: number }} Point */
/** @typedef {{ width: number, height: number }} Size */
/** @typedef {Point & { scale: number }} Camera where the drawing's origin is in the frame */

export const MARGIN = 32;
const LARGEST = 2;
const COMFORTABLE = 0.8;
const READABLE = 0.65;
const SMALLEST = 0.25;

/** All of it in the middle, or its beginning if it would be smaller than `least`.
 * @param {Size} drawing @param {Size} frame @param {number} [least] @returns {Camera} */
export function fitted(drawing, frame, least = 0) {
  const room = (/** @type {keyof Size} */ side) =>
    Math.max(frame[side] - 2 * MARGIN, 1) / drawing[side];
  const scale = Math.max(Math.min(room("width"), room("height"), 1), least);
  const x = Math.max((frame.width - drawing.width * scale) / 2, MARGIN / 2);
  return { scale, x: Math.round(x), y: Math.round((frame.height - drawing.height * scale) / 2) };
}

/** All of it if that can be read, and else its beginning.
 * @param {Size} drawing @param {Size} frame */
export function opening(drawing, frame) {
  const whole = fitted(drawing, frame);
  return whole.scale >= READABLE ? whole : fitted(drawing, frame, COMFORTABLE);
}

/** @param {Camera} camera @param {number} factor @param {Point} still in the frame
 * @param {number} fitting the scale at which all shows @returns {Camera} */
export function zoomed(camera, factor, still, fitting) {
  const scale = clamp(camera.scale * factor, Math.min(SMALLEST, fitting), LARGEST);
  const { x, y } = inDrawing(camera, still);
  return { scale, x: still.x - x * scale, y: still.y - y * scale };
}

/** The drawing cannot be pushed beyond the middle of the frame.
 * @param {Camera} camera @param {Size} drawing @param {Size} frame @returns {Camera} */
export function kept({ x, y, scale }, drawing, { width, height }) {
  return {
    scale,
    x: clamp(x, width / 2 - drawing.width * scale, width / 2),
    y: clamp(y, height / 2 - drawing.height * scale, height / 2),
  };
}

/** How far to move for a stretch to lie within the frame.
 * @param {number} start @param {number} length @param {number} frame */
export function shiftToShow(start, length, frame) {
  if (start >= 0 && start + length <= frame) return 0;
  return (frame - length) / 2 - start;
}

/** @param {Camera} camera @param {Point} point in the frame @returns {Point} */
export function inDrawing({ x, y, scale }, point) {
  return { x: (point.x - x) / scale, y: (point.y - y) / scale };
}

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}
