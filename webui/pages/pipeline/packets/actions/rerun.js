// Run a settled packet again from one of its steps, once the person has seen what that would do.

import { ApiError, post } from "../../../../core/api.js";
import { Component } from "../../../../core/component.js";
import { h } from "../../../../core/dom.js";
import { useStyles } from "../../../../core/styles.js";
import { plural } from "../../../../core/wording.js";
import { Mistake } from "../../../../parts/actions.js";
import { ask } from "../../../../parts/dialogs.js";
import { loading, problem } from "../../../../parts/states.js";
import { badge } from "../../../../parts/text.js";
import { toast } from "../../../../parts/toasts.js";
import { versionChoice } from "../../../../parts/version-choice.js";
import { rootOf } from "../standing.js";

useStyles(import.meta.url);

/** @import { PostArgs, Shapes } from "../../../../core/api.js" */
/** @import { Pipeline } from "../../tabs.js" */

const FLAGS = {
  spend: badge("bad", "Spends money"),
  external: badge("warn", "Reaches outside"),
  write: badge("info", "Writes"),
};

/**
 * Says whether it was done.
 * @param {Pipeline} pipeline @param {import("../standing.js").Packet} packet @param {string} from
 */
export function rerun(pipeline, packet, from) {
  const args = { name: pipeline.name, ids: [rootOf(packet.packet_id)], from };
  return ask({
    title: `Rerun from ${from}?`,
    body: h("pipo-rerun-plan.stack", {
      ".args": args,
      ".pipeline": pipeline,
      ".own": packet.version,
    }),
    agree: "Rerun",
    act: async ({ planned }) => {
      if (!planned) throw new Mistake("there is no plan to agree to");
      await post("/pipelines/{name}/rerun", { ...args, current: planned === "current" });
      toast(`Running again from ${from}`);
    },
  });
}

/** Gives its form `planned` once a plan is in view, so that only what was shown can be run. */
class RerunPlan extends Component {
  args = /** @type {PostArgs<"/pipelines/{name}/rerun">} */ ({});
  pipeline = /** @type {Pipeline} */ ({});
  own = 0;
  /** @type {Shapes["Rerun"] | ApiError | undefined} */
  plan;
  #asking = new AbortController();

  /** @override */
  start() {
    this.#ask(this.own !== this.pipeline.version);
  }

  /** @override */
  render() {
    const { own, plan, pipeline } = this;
    const { version } = pipeline;
    const choose = (/** @type {boolean} */ isCurrent) => this.#ask(isCurrent);
    return [
      version !== null &&
        own !== version &&
        versionChoice(version, `v${own}, which it ran on`, choose),
      plan instanceof ApiError ? problem(plan) : plan ? described(plan) : loading(),
      pipeline.status === "paused" && h("p.soft", null, "Nothing runs until the pipeline resumes."),
    ];
  }

  /** @param {boolean} current */
  async #ask(current) {
    this.#asking.abort();
    this.#asking = new AbortController();
    const { signal } = this.#asking;
    this.update({ plan: undefined });
    try {
      const dry = { ...this.args, current, dry: true };
      this.update({ plan: await post("/pipelines/{name}/rerun", dry, signal) });
    } catch (error) {
      if (error instanceof ApiError) this.update({ plan: error });
      else if (!signal.aborted) throw error;
    }
  }
}

customElements.define("pipo-rerun-plan", RerunPlan);

/** @param {Shapes["Rerun"]} plan */
function described({ path, packets, current }) {
  const units = /** @type {string[]} */ (packets[0].units).length;
  const who = units > 1 ? `${plural(units, "copy", "copies")} start` : "It starts";
  const steps = path.map(({ step, kind, effect }) =>
    h(
      "li",
      null,
      h("strong", null, step),
      " ",
      h("small.grow", null, kind),
      effect && FLAGS[effect],
    ),
  );
  const mayIgnore = path.some(({ kind }) => ["to: http", "to: pipeline"].includes(kind));
  return [
    h("p", null, `${who} over with the data as it was there. These steps may run again:`),
    h("ol", { "aria-label": "The plan" }, steps),
    mayIgnore && h("p.soft", null, "It keeps its key, so the receiver may ignore it as a repeat."),
    h("input", { type: "hidden", name: "planned", value: current ? "current" : "own" }),
  ];
}
