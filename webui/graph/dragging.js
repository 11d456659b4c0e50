// One drag, by mouse, pen or finger, from the press to the release.

/** @import { Point } from "./camera.js" */
/**
 * Every point is in the window. Nothing is called for a mere click.
 * @typedef {object} Drag
 * @property {(point: Point) => void} move
 * @property {(point: Point) => void} drop
 * @property {() => void} cancel on Escape, or when the browser takes the pointer to scroll
 */

const NO_CLICK_BEYOND = 5;

/** @param {PointerEvent} press @param {Drag} drag */
export function followDrag(press, { move, drop, cancel }) {
  const life = new AbortController();
  const options = { signal: life.signal, capture: true };
  let [hasMoved, isCancelled] = [false, false];

  const giveUp = () => {
    if (hasMoved && !isCancelled) cancel();
    isCancelled = true;
  };
  const onMove = (/** @type {PointerEvent} */ { pointerId, clientX: x, clientY: y }) => {
    if (pointerId !== press.pointerId || isCancelled) return;
    hasMoved ||= Math.hypot(x - press.clientX, y - press.clientY) > NO_CLICK_BEYOND;
    if (hasMoved) move({ x, y });
  };
  const onEnd = (/** @type {PointerEvent} */ { type, pointerId, clientX: x, clientY: y }) => {
    if (pointerId !== press.pointerId) return;
    life.abort();
    if (hasMoved) swallowClick();
    if (type === "pointercancel") giveUp();
    else if (hasMoved && !isCancelled) drop({ x, y });
  };
  const onKey = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    giveUp();
  };
  addEventListener("pointermove", onMove, options);
  addEventListener("pointerup", onEnd, options);
  addEventListener("pointercancel", onEnd, options);
  addEventListener("keydown", onKey, options);
}

/** The release of a drag is followed at once by a click, if by any. */
function swallowClick() {
  const swallow = (/** @type {Event} */ event) => {
    event.stopPropagation();
    event.preventDefault();
  };
  addEventListener("click", swallow, { capture: true });
  setTimeout(() => removeEventListener("click", swallow, { capture: true }));
}
