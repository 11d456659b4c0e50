// Dots that travel along edges. Only their transform changes, which needs no layout or paint.

import { along } from "../layout/curves.js";
import { dotsFor } from "./traffic.js";

/** @import { Wire } from "../layout/layout.js" */

// Without a GPU every frame is costly, so there are few, and all dots step together.
const FRAME_MS = 50;
const FRAMES = 12;
const TRIP_MS = FRAMES * FRAME_MS;
const WAVES = 3;
const BUSY = 100; // packets on one edge between two answers

/**
 * They set out rank after rank, so that one packet seems to make its way through. A busy pipeline
 * needs the processor, and gets a single wave.
 * @param {Element} layer @param {Wire[]} wires @param {import("./traffic.js").ByEdge} traffic
 */
export function sendDots(layer, wires, traffic) {
  if (document.hidden || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  layer.replaceChildren();
  const now = Number(document.timeline.currentTime);
  const waves = Math.max(...traffic.values()) < BUSY ? WAVES : 1;
  for (const { id, nth } of dotsFor(traffic)) {
    const wire = wires.find(({ edge }) => edge.id === id);
    if (!wire || nth >= waves) continue;
    const dot = layer.appendChild(document.createElement("i"));
    const frames = along(wire.curves, FRAMES).map(({ x, y }) => ({
      transform: `translate(${x}px, ${y}px)`,
    }));
    const trip = dot.animate(frames, { duration: TRIP_MS, easing: `steps(${FRAMES})` });
    trip.startTime = now + ((wire.rank + nth) % waves) * TRIP_MS;
    trip.onfinish = () => dot.remove();
  }
}
