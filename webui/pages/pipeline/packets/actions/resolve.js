// Decide for packets that wait for a person: try again, dead-letter or drop.

import { post } from "../../../../core/api.js";
import { h } from "../../../../core/dom.js";
import { plural } from "../../../../core/wording.js";
import { field } from "../../../../parts/actions.js";
import { ask } from "../../../../parts/dialogs.js";
import { toast } from "../../../../parts/toasts.js";
import { versionChoice } from "../../../../parts/version-choice.js";
import { isAtOutput } from "../standing.js";

const ACTIONS = {
  retry: ["Try again", "The step runs again, calls and costs included.", "Trying again:"],
  dead_letter: ["Dead-letter", "Kept with its data, to be replayed later.", "Dead-lettered"],
  drop: ["Drop", "Ends as filtered, and is never delivered.", "Dropped"],
};

/**
 * Says whether it was done.
 * @param {import("../../tabs.js").Pipeline} pipeline
 * @param {import("../standing.js").Packet[]} packets
 */
export function resolve({ name, version, status }, packets) {
  const isOld = packets.some((packet) => packet.version !== version);
  const canDrop = !packets.some(isAtOutput);
  const choices = Object.entries(ACTIONS).map(([value, [label, effect]]) => {
    const disabled = value === "drop" && !canDrop;
    const radio = { type: "radio", name: "action", value, checked: value === "retry", disabled };
    const about = disabled ? "Not for a packet that has reached the output." : effect;
    const text = h("span", null, h("strong", null, label), " ", h("small.block", null, about));
    return h("label.choice.option", null, h("input", radio), text);
  });
  const amount = plural(packets.length, "packet");
  return ask({
    title: packets.length === 1 ? "Resolve this packet" : `Resolve ${amount}`,
    body: [
      h("fieldset.stack.tight", { "aria-label": "What to do" }, choices),
      isOld && version !== null && versionChoice(version, "The version that accepted it"),
      h(
        "div.columns",
        { style: { "--column": "12rem" } },
        field("Reason", h("input", { name: "reason", maxlength: 2000, placeholder: "Optional" })),
        field("Decided by", h("input", { name: "by", maxlength: 200, placeholder: "You" })),
      ),
      status === "paused" && h("p.soft", null, "Nothing runs until the pipeline resumes."),
    ],
    agree: "Resolve",
    act: async (entries) => {
      const action = /** @type {keyof typeof ACTIONS} */ (entries.action);
      await post("/pipelines/{name}/resolve", {
        name,
        ids: packets.map((packet) => packet.packet_id),
        action,
        current: entries.version === "current",
        reason: entries.reason.trim() || undefined,
        by: entries.by.trim() || undefined,
      });
      toast(`${ACTIONS[action][2]} ${amount}`);
    },
  });
}
