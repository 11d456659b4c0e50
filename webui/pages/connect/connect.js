// Consent to an MCP client's login. Either answer sends the browser on to the client.

import { post } from "../../core/api.js";
import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { link } from "../../core/router.js";
import { useStyles } from "../../core/styles.js";
import { acting, form } from "../../parts/actions.js";
import { empty, shown } from "../../parts/states.js";
import { badge, emoji } from "../../parts/text.js";
import { when } from "../../parts/time.js";
import { quoted } from "../../source/unseen.js";
import { nameField, pipelinesField, scopeField, termsIn } from "./terms.js";

/** @import { Request } from "./terms.js" */

useStyles(import.meta.url);

class Connect extends Component {
  /** @type {import("../../core/router.js").Fields} */
  params = {};
  /** As typed. @type {string | undefined} */
  name;
  isAnswered = false;
  requests = this.read("/oauth/requests", () => ({}), { every: 3000 });
  approvals = this.read("/approvals", () => ({ brief: true }));

  /** @override */
  render() {
    const { id } = this.params;
    const back = h("a", { href: link(["agents"]) }, "See your agents");
    if (this.isAnswered) return empty("👋", "Sending you back to the client", back);
    return shown(this.requests, ({ requests }) => {
      const request = requests.find((each) => each.id === id);
      const again = h(
        "p",
        null,
        "It has been answered, or its ten minutes are up. Sign in again from the client.",
      );
      return request
        ? this.#question(request)
        : empty("⌛", "This request is no longer open", again, back);
    });
  }

  /** @param {Request} request */
  #question(request) {
    const { id, client_name, suggested_name, expires_at } = request;
    this.name ??= suggested_name;
    const deny = acting(async () => this.#leave(await post("/oauth/requests/{id}/deny", { id })));
    const terms = form(
      async (_, element) =>
        this.#leave(await post("/oauth/requests/{id}/approve", { id, ...termsIn(element) })),
      scopeField(request, this.approvals.value?.auto_approve ?? false),
      pipelinesField(request),
      nameField(request, this.name, (name) => this.update({ name })),
      h(
        "div.row",
        null,
        h("small.grow", null, "Expires ", when(expires_at)),
        h("button", { type: "button", onclick: deny }, "Deny"),
        h("button.primary", null, "Approve"),
      ),
    );
    return h(
      "div.card.stack",
      null,
      h("h1", null, emoji("🔑"), " Let this client use Pipo?"),
      h(
        "p",
        null,
        "It calls itself ",
        h("strong", null, quoted(client_name)),
        " ",
        badge("plain", "unverified"),
      ),
      h(
        "p.soft",
        null,
        "Anyone can ask, under any name. Approve only a login that you have just begun.",
      ),
      destination(request),
      terms,
    );
  }

  /** @param {{ redirect: string }} answer */
  #leave({ redirect }) {
    this.update({ isAnswered: true });
    location.assign(redirect);
  }
}

customElements.define("pipo-connect", Connect);

/** @param {Request} request */
function destination({ redirect_local, redirect_uri, sender }) {
  // As the browser reads it, since that is where it will go. This also spells look-alikes in ASCII.
  const host = URL.parse(redirect_uri)?.host;
  const where = redirect_local ? "a program on this machine" : `the website ${host}`;
  return h(
    "div.notice",
    { class: redirect_local && sender === "this machine" ? "info" : "warn" },
    h("strong", null, `The token goes to ${where}`),
    h("p.mono", null, quoted(redirect_uri)),
    h("p", null, `The request came from ${sender}.`),
  );
}
