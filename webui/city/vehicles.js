// All that moves: vans for packets, and now and then a car. Only transforms change, so nothing is
// painted again. Without a GPU every frame is costly, so there are few, and all step together.

import { draw, h } from "../core/dom.js";
import { car, van } from "./art/props.js";
import { CELL, HEADINGS, ROAD, seen } from "./plan/projection.js";
import { lengthOf, stopsOn } from "./plan/ways.js";

/** @import { Point } from "../graph/camera.js" */
/** @import { Car } from "./plan/scenery.js" */

const FRAME_MS = 50;
/** The side of one picture of a vehicle. There is one for each heading, in a strip. */
const SPRITE = 72;
const CAR = { frames: 28, paints: 4, way: CELL - ROAD / 2 - 8, side: 7 };
const TOUR = { perFrame: 9, mostFrames: 160 };

export function mayMove() {
  return !document.hidden && !matchMedia("(prefers-reduced-motion: reduce)").matches;
}

/** It is gone when it arrives. @param {Element} layer @param {Point[]} corners
 * @param {{ frames: number, after: number }} timing in frames */
export function sendVan(layer, corners, { frames, after }) {
  const stops = stopsOn(corners, frames + 1);
  const element = vanFor(layer, stops);
  drive(element, stops, after).onfinish = () => element.remove();
}

/** @param {Element} layer @param {Point[]} corners @param {number} share of the way */
export function standVan(layer, corners, share) {
  const stop = stopsOn(corners, 11)[Math.round(share * 10)];
  stand(vanFor(layer, [stop]), stop);
}

/** Each lane is driven once the lane into its start has been, so copies set out together.
 * @param {Element} layer @param {import("./plan/lanes.js").Lane[]} lanes in the order taken */
export function sendTour(layer, lanes) {
  const whole = lanes.reduce((total, { corners }) => total + lengthOf(corners), 0);
  const perFrame = Math.max(TOUR.perFrame, whole / TOUR.mostFrames);
  const arrivals = new Map();
  for (const { edge, corners } of lanes) {
    const [after, frames] = [arrivals.get(edge.from) ?? 0, Math.ceil(lengthOf(corners) / perFrame)];
    arrivals.set(edge.to, after + frames);
    sendVan(layer, corners, { frames, after });
  }
}

/** @param {Element} layer @param {Car[]} cars
 * @returns {() => void} makes the next one in view drive to the other end of its road */
export function parkCars(layer, cars) {
  layer.replaceChildren();
  const parked = cars.map(({ road, heading, luck }) => {
    const element = vehicleIn(layer, "car", car);
    const paint = (Math.floor(luck * 1e4) % CAR.paints) + 1;
    element.style.setProperty("--city-car", `var(--city-car-${paint})`);
    stand(element, { ...stretch(road, heading)[1], heading });
    return { element, road, heading };
  });
  return () => {
    const frame = layer.closest("pipo-viewport")?.getBoundingClientRect();
    const nth = parked.findIndex(({ element }) => {
      const { x, y } = element.getBoundingClientRect();
      return frame && x > frame.left && x < frame.right && y > frame.top && y < frame.bottom;
    });
    if (nth < 0) return;
    const [next] = parked.splice(nth, 1);
    parked.push(next);
    next.heading = (next.heading + 2) % 4;
    const stops = stopsOn(stretch(next.road, next.heading), CAR.frames + 1);
    stand(next.element, stops[CAR.frames]);
    drive(next.element, stops, 0);
  };
}

/** The right-hand side of a road, short of its crossings. @param {Point} road @param {number} heading */
function stretch(road, heading) {
  const [ahead, aside] = [HEADINGS[heading], HEADINGS[(heading + 1) % 4]];
  return [-CAR.way, CAR.way].map((way) => ({
    x: road.x * CELL + ahead.x * way + aside.x * CAR.side,
    y: road.y * CELL + ahead.y * way + aside.y * CAR.side,
  }));
}

/** Only the pictures that it needs. @param {Element} layer @param {{ heading: number }[]} stops */
function vanFor(layer, stops) {
  const headings = new Set(stops.map(({ heading }) => heading));
  return vehicleIn(layer, "van", (heading) => (headings.has(heading) ? van(heading) : []));
}

/** @param {Element} layer @param {string} kind @param {typeof van} picture */
function vehicleIn(layer, kind, picture) {
  const element = layer.appendChild(document.createElement("div"));
  element.className = `vehicle ${kind}`;
  const pictures = HEADINGS.map((_, heading) => {
    const transform = `translate(${(heading + 0.5) * SPRITE} ${SPRITE / 2})`;
    return h("g", { transform }, picture(heading));
  });
  draw(element, h("div", null, h("svg.art", null, pictures)));
  return element;
}

/** @param {Point & { heading: number }} stop */
function poseAt({ x, y, heading }) {
  const at = seen(x, y);
  return { place: `translate(${at.x}px, ${at.y}px)`, strip: `translateX(${-heading * SPRITE}px)` };
}

/** @param {HTMLElement} element @param {Point & { heading: number }} stop */
function stand(element, stop) {
  const { place, strip } = poseAt(stop);
  element.style.transform = place;
  /** @type {HTMLElement} */ (element.firstElementChild).style.transform = strip;
}

/** @param {HTMLElement} element @param {(Point & { heading: number })[]} stops @param {number} after */
function drive(element, stops, after) {
  const poses = stops.map(poseAt);
  const now = Number(document.timeline.currentTime);
  const play = (/** @type {Element} */ part, /** @type {"place" | "strip"} */ what) => {
    const frames = poses.map((pose) => ({ transform: pose[what], easing: "step-end" }));
    const trip = part.animate(frames, (stops.length - 1) * FRAME_MS);
    trip.startTime = (Math.ceil(now / FRAME_MS) - 1 + after) * FRAME_MS;
    return trip;
  };
  play(/** @type {Element} */ (element.firstElementChild), "strip");
  return play(element, "place");
}
