// Push one packet into the running pipeline.

import "./outcome.js";
import { ApiError, get, post } from "../../../core/api.js";
import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import { keepsDigits, readJson, writeJson } from "../../../core/json.js";
import { acting, field, form, Mistake, VERBATIM } from "../../../parts/actions.js";
import { emoji } from "../../../parts/text.js";

class TestPacket extends Component {
  name = "";
  /** @type {import("../tabs.js").Pipeline | undefined} */
  pipeline;
  /** @type {import("../../../graph/model.js").Node[]} */
  inputs = [];
  hasAgents = false;
  /** @type {import("./outcome.js").Sent | undefined} */
  sent;

  /** @override */
  render() {
    const { name, sent } = this;
    const warning = [
      "The packet is real: its steps run, and the output takes it like any other.",
      this.hasAgents && " Agent steps cost money.",
    ];
    const outcome =
      sent && h("pipo-outcome", { key: sent.packet_id, ".name": name, ".sent": sent });
    return h("div.stack.tight", null, [
      h("h2", null, emoji("🧪"), " Send a test packet"),
      h("p.soft", null, warning),
      form((entries) => this.#send(entries), this.#fields()),
      h("div", { role: "status" }, outcome),
    ]);
  }

  #fields() {
    const { inputs, pipeline } = this;
    const isOpen = pipeline?.state === "running" && pipeline.status !== "draining";
    const options = inputs.map(({ id, uses }) =>
      h("option", { key: id, value: id }, `${id} (${uses})`),
    );
    const data = h("textarea.mono", {
      name: "data",
      required: true,
      placeholder: '{"hello": "world"}',
      ...VERBATIM,
      onkeydown: sendOnCtrlEnter,
    });
    const latest = { type: "button", onclick: acting(() => this.#takeLatest()) };
    return [
      inputs.length > 1 && field("Input", h("select", { name: "input" }, options)),
      field("Data, as JSON", data),
      h("div.row", null, [
        h("button.primary", { disabled: !isOpen }, "Send"),
        !!pipeline?.stats?.total && h("button", latest, "Use the latest packet's data"),
        !isOpen && h("small", null, "It takes packets only while it runs."),
      ]),
    ];
  }

  /** @param {import("../../../parts/actions.js").Entries} entries */
  async #send({ data, input }) {
    const packet = { name: this.name, input, data: parsed(data) };
    try {
      this.update({ sent: await post("/pipelines/{name}/push", packet) });
    } catch (error) {
      if (!(error instanceof ApiError && error.body.packet_id)) throw error;
      this.update({ sent: { packet_id: error.body.packet_id, state: "rejected" } });
    }
  }

  async #takeLatest() {
    const { name } = this;
    const [latest] = (await get("/pipelines/{name}/packets", { name, limit: 1 })).packets;
    const args = { name, packet_id: latest?.packet_id, whole: true };
    const trace = latest && (await get("/pipelines/{name}/packets/{packet_id}", args));
    const data = trace?.steps[0]?.data;
    if (data === undefined || trace.packet?.cleared) {
      throw new Mistake("the latest packet's data is no longer kept", "type the data yourself");
    }
    const [text, choice] = [this.querySelector("textarea"), this.querySelector("select")];
    if (choice && this.inputs.some(({ id }) => id === latest.input)) choice.value = latest.input;
    if (text) text.value = writeJson(data, 2);
    text?.focus();
  }
}

customElements.define("pipo-test-packet", TestPacket);

/** @param {string} text */
function parsed(text) {
  if (!keepsDigits && /[:,[\s]\s*-?\d{16}/.test(` ${text}`)) {
    throw new Mistake("this browser would round a long number", "use a newer one, or `pipo push`");
  }
  try {
    return readJson(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const hint = `${error.message}. Keys and text need double quotes, as in \`{"name": "Ada"}\`.`;
    throw new Mistake("that is not valid JSON", hint);
  }
}

/** @param {KeyboardEvent & { target: HTMLTextAreaElement }} event */
function sendOnCtrlEnter({ key, ctrlKey, metaKey, target }) {
  if (key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit();
}
