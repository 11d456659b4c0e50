// Drags, pinches, the wheel and keys, as moves and zooms. What would scroll the page still does.

/** @import { Point } from "./camera.js" */
/**
 * @typedef {object} Steered
 * @property {(x: number, y: number) => void} pan
 * @property {(factor: number, still?: Point) => void} zoom `still` is in the window
 * @property {() => void} fit
 */

export const ZOOM_STEP = 1.25;
const KEY_STEP = 80;
const NO_CLICK_BEYOND = 5;

/** An element within may take an event for itself with `preventDefault`.
 * @param {HTMLElement} frame @param {Steered} view @param {AbortSignal} signal */
export function steer(frame, view, signal) {
  followPointers(frame, view, signal);
  frame.addEventListener("wheel", (event) => onWheel(event, view), { signal, passive: false });
  frame.addEventListener("keydown", (event) => onKey(event, view), { signal });
}

/** @param {HTMLElement} frame @param {Steered} view @param {AbortSignal} signal */
function followPointers(frame, view, signal) {
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  let travelled = 0;

  const down = (/** @type {PointerEvent} */ event) => {
    if (event.button !== 0 || event.defaultPrevented) return;
    if (!pointers.size) travelled = 0;
    pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
  };
  const move = (/** @type {PointerEvent} */ event) => {
    const was = pointers.get(event.pointerId);
    if (!was) return;
    const now = { x: event.clientX, y: event.clientY };
    pointers.set(event.pointerId, now);
    travelled += apart(was, now);
    if (travelled <= NO_CLICK_BEYOND) return;
    // The click that ends a drag then goes to the frame, and not to a link in it.
    frame.setPointerCapture(event.pointerId);
    const other = [...pointers.values()].find((point) => point !== now);
    if (other) view.zoom(apart(now, other) / (apart(was, other) || 1), other);
    view.pan((now.x - was.x) / pointers.size, (now.y - was.y) / pointers.size);
  };
  const up = (/** @type {PointerEvent} */ event) => pointers.delete(event.pointerId);
  const keepPinch = (/** @type {TouchEvent} */ event) =>
    event.touches.length > 1 && event.cancelable && event.preventDefault();

  frame.addEventListener("pointerdown", down, { signal });
  frame.addEventListener("pointermove", move, { signal });
  frame.addEventListener("touchmove", keepPinch, { signal, passive: false });
  frame.addEventListener("dragstart", (event) => event.preventDefault(), { signal });
  addEventListener("pointerup", up, { signal });
  addEventListener("pointercancel", up, { signal });
}

/** A pinch on a touchpad comes as the wheel with Ctrl. @param {WheelEvent} event @param {Steered} view */
function onWheel(event, view) {
  const { deltaX, deltaY, clientX: x, clientY: y } = event;
  if (event.ctrlKey || event.metaKey) {
    view.zoom(Math.exp(-Math.sign(deltaY) * Math.min(Math.abs(deltaY) / 100, 0.2)), { x, y });
  } else if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) {
    view.pan(-(deltaX || deltaY), 0);
  } else {
    return;
  }
  event.preventDefault();
}

/** @param {KeyboardEvent} event @param {Steered} view */
function onKey(event, view) {
  /** @type {Record<string, () => void>} */
  const actions = {
    ArrowLeft: () => view.pan(KEY_STEP, 0),
    ArrowRight: () => view.pan(-KEY_STEP, 0),
    ArrowUp: () => view.pan(0, KEY_STEP),
    ArrowDown: () => view.pan(0, -KEY_STEP),
    "+": () => view.zoom(ZOOM_STEP),
    "=": () => view.zoom(ZOOM_STEP),
    "-": () => view.zoom(1 / ZOOM_STEP),
    0: () => view.fit(),
  };
  const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
  if (isTaken || !actions[event.key]) return;
  event.preventDefault();
  actions[event.key]();
}

/** @param {Point} a @param {Point} b */
function apart(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}
