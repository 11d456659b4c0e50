// Dots that travel along edges. Only their transform changes, which needs no layout or paint.

import { along } from "../layout/curves.js";
import { ANSWER_MS, dotsFor, isBusy } from "./traffic.js";

/** @import { Wire } from "../layout/layout.js" */

// Without a GPU every frame is costly, so there are few, and all dots step together.
const FRAME_MS = 50;
const FRAMES = 12;
const TRIP_MS = FRAMES * FRAME_MS;
const WAVES = 3;
const STOPS = [3, 6, 9]; // the frames at which a busy pipeline's dots stand

/**
 * They set out rank after rank, so that one packet seems to make its way through. A busy pipeline
 * needs the processor, so its dots cost no frame of their own: they move once with each answer.
 * @param {Element} layer @param {Wire[]} wires @param {import("./traffic.js").ByEdge} traffic
 */
export function sendDots(layer, wires, traffic) {
  layer.replaceChildren();
  if (document.hidden || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const now = Number(document.timeline.currentTime);
  const areStanding = isBusy(traffic);
  for (const { id, nth } of dotsFor(traffic)) {
    const wire = wires.find(({ edge }) => edge.id === id);
    if (!wire || (areStanding && nth)) continue;
    const dot = layer.appendChild(document.createElement("i"));
    const frames = along(wire.curves, FRAMES).map(({ x, y }) => ({
      transform: `translate(${x}px, ${y}px)`,
    }));
    if (areStanding) {
      const stop = (Math.floor(now / ANSWER_MS) + wire.rank) % STOPS.length;
      dot.style.transform = frames[STOPS[stop]].transform;
      continue;
    }
    const trip = dot.animate(frames, { duration: TRIP_MS, easing: `steps(${FRAMES})` });
    trip.startTime = now + ((wire.rank + nth) % WAVES) * TRIP_MS;
    trip.onfinish = () => dot.remove();
  }
}
