// The buttons that get a packet or a copy moving again, as far as its state allows.

import { post } from "../../../../core/api.js";
import { h } from "../../../../core/dom.js";
import { ask } from "../../../../parts/dialogs.js";
import { toast } from "../../../../parts/toasts.js";
import { deedButtons } from "../../dlq/deeds.js";
import { isResolvable } from "../standing.js";
import { resolve } from "./resolve.js";

/** @import { Scene, Unit } from "../inspector/inspector.js" */

/** @param {Unit} unit @returns {number | undefined} until when it waits for an ack */
export function ackDeadline({ packet, pending }) {
  const note = pending?.notes.findLast(({ type }) => type === "delivery.awaiting_ack");
  const isWaiting = packet.state === "verifying" && !packet.error;
  return isWaiting ? /** @type {any} */ (note?.detail)?.deadline : undefined;
}

/** @param {Unit} unit @param {Scene} scene */
export function unitButtons(unit, { pipeline, changed }) {
  const { packet } = unit;
  const canAct = pipeline.pid !== null;
  /** @param {string} label @param {() => Promise<boolean>} deed */
  const button = (label, deed) => {
    const onclick = async () => (await deed()) && changed();
    return h("button.primary", { type: "button", disabled: !canAct, onclick }, label);
  };
  let buttons;
  if (packet.state === "dead_lettered" && !packet.root) {
    const version = pipeline.version ?? packet.version;
    const isPaused = pipeline.status === "paused";
    const desk = { name: pipeline.name, version, asOf: 0, canAct, isPaused, changed };
    const which = { ids: [packet.packet_id] };
    buttons = deedButtons(desk, { which, count: 1, oldestVersion: packet.version }, {});
  } else if (isResolvable(packet)) {
    buttons = button("Resolve…", () => resolve(pipeline, [packet]));
  } else if (ackDeadline(unit)) {
    buttons = button("Acknowledge…", () => acknowledge(pipeline.name, packet.packet_id));
  }
  const why = !canAct && h("small", null, "Start the pipeline to do this.");
  return buttons && h("div.row", null, buttons, why);
}

/** @param {string} name @param {string} id */
function acknowledge(name, id) {
  return ask({
    title: "Acknowledge this packet?",
    body: h("p", null, "You vouch for the receiver that it arrived. It then counts as delivered."),
    agree: "Acknowledge",
    act: async () => {
      await post("/pipelines/{name}/ack", { name, packet_id: id });
      toast("Acknowledged");
    },
  });
}
