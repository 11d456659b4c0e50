// Follow a packet that was just sent, until it has settled.

import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import { duration, plural } from "../../../core/wording.js";
import { problem } from "../../../parts/states.js";
import { stateBadge } from "../../../parts/text.js";
import { isSettled, packetLink, placeName, stepName } from "../packets/standing.js";

/** @typedef {{ packet_id: string, state: string, duplicate?: boolean }} Sent */
/** @typedef {import("../../../core/api.js").Got<"/pipelines/{name}/packets/{packet_id}">} Trace */

const MOST_STEPS = 12;
const MOST_LETTERS = 500;

class Outcome extends Component {
  name = "";
  /** @type {Sent} */
  sent = { packet_id: "", state: "" };
  /** @type {Trace | undefined} */
  #last;
  trace = this.read(
    "/pipelines/{name}/packets/{packet_id}",
    () => (this.#isOver() ? null : { name: this.name, packet_id: this.sent.packet_id }),
    { every: 1000 },
  );

  /** @override */
  render() {
    const { packet_id: id, state } = this.sent;
    if (this.#wasPassedOver()) {
      const why = this.sent.duplicate ? "as a duplicate" : "since its filter does not match";
      return h("p.notice.plain", null, `The input passed it over ${why}, and kept nothing.`);
    }
    this.#last = this.trace.value ?? this.#last;
    if (this.trace.value && this.#isOver()) this.update();
    const packet = this.#last?.packet;
    const message = /** @type {{ message?: string } | null} */ (packet?.error)?.message;
    return h("div.notice.plain", null, [
      h("div.row", null, [
        stateBadge(packet?.state ?? state),
        this.#last && progress(this.#last),
        h("a", { href: packetLink(this.name, id) }, "Inspect it"),
      ]),
      this.#last && trail(this.#last),
      message && h("p.bad.toned", null, message.slice(0, MOST_LETTERS)),
      this.trace.error && problem(this.trace.error),
    ]);
  }

  #wasPassedOver() {
    return this.sent.duplicate || this.sent.state === "filtered";
  }

  #isOver() {
    const packet = this.#last?.packet;
    return this.#wasPassedOver() || (!!packet && isSettled(packet));
  }
}

customElements.define("pipo-outcome", Outcome);

/** @param {Trace} trace */
function progress({ packet }) {
  if (!packet) return null;
  const { node, copies, updated_at: end, received_at: start } = packet;
  const where = isSettled(packet)
    ? `in ${duration(Math.max(end - start, 1))}`
    : node && `at ${placeName(node)}`;
  return h("span.grow", null, where, copies > 0 && `, as ${plural(copies, "copy", "copies")}`);
}

/** @param {Trace} trace */
function trail({ steps }) {
  const names = steps
    .map(({ node }) => stepName(node))
    .filter((node, nth, all) => node && node !== all[nth - 1]);
  const shown = names.length > MOST_STEPS ? ["…", ...names.slice(-MOST_STEPS)] : names;
  const items = shown.map((name) => h("li.mono", null, name));
  return h("ol.row.trail", { "aria-label": "Its way" }, items);
}
