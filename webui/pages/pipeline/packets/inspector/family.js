// The copies of a fan-out and the letters to the sink, each with a timeline of its own.

import { h } from "../../../../core/dom.js";
import { stateBadge } from "../../../../parts/text.js";
import { unitButtons } from "../actions/buttons.js";
import { packetLink } from "../standing.js";
import { fold } from "./fold.js";

/** @import { Content } from "../../../../core/dom.js" */
/** @import { Scene, Unit } from "./inspector.js" */
/** @typedef {import("../../../../core/api.js").Shapes["Trace"]} Trace */

const MOST_OPEN = 3;

/** It, and all that came of it. @param {Trace} trace @returns {Trace[]} */
export function familyOf(trace) {
  return [trace, ...[...trace.copies, ...trace.letters].flatMap(familyOf)];
}

/** Those in trouble start open. @param {Trace} trace @param {Scene} scene @returns {Content} */
export function offspring(trace, scene) {
  const units = /** @type {Unit[]} */ (familyOf(trace).slice(1));
  const troubled = units.filter(({ packet, pending }) => pending || packet.error);
  const open = (troubled.length ? troubled : units).slice(0, MOST_OPEN);
  return units.map((unit) => {
    const { packet_id: id, branch, state } = unit.packet;
    const isLetter = id.includes(":$dead_letter");
    const title = isLetter ? "Letter to the dead_letter sink" : `Copy ${branch}`;
    const own = { ...scene, isRerunnable: scene.isRerunnable && !isLetter };
    const content = () => [
      h("pipo-timeline.block", { ".unit": unit, ".scene": own }),
      h(
        "div.row.between",
        null,
        h("a.mono.own-id", { href: packetLink(scene.pipeline.name, id) }, id),
        unitButtons(unit, own),
      ),
    ];
    const summary = [h("strong", null, title), " ", stateBadge(state)];
    const props = { key: id, "aria-label": title };
    return h("section.card.kin", props, fold(summary, content, open.includes(unit)));
  });
}
