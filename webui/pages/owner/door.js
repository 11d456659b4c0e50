// The frame of the pages before a login, and the way in from them.

import { get } from "../../core/api.js";
import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { link } from "../../core/router.js";
import { useStyles } from "../../core/styles.js";
import { Mistake } from "../../parts/actions.js";
import { wayBack } from "../../shell/gate.js";
import { mascot } from "../../shell/mascot.js";
import { limited, startOver } from "./credentials.js";

useStyles(import.meta.url);

/** @import { Content } from "../../core/dom.js" */

export class Door extends Component {
  /** @type {Record<string, string>} */
  params = {};
  /** @type {Record<string, string>} */
  query = {};

  /** @override */
  start() {
    requestAnimationFrame(() => {
      if (this.contains(document.activeElement)) return;
      [...this.querySelectorAll("input")].find((input) => !input.value)?.focus();
    });
  }

  /** @param {string} title @param {Content} lead @param {Content} content @param {Content} [foot] */
  frame(title, lead, content, foot) {
    return h(
      "div.door.stack.loose",
      null,
      h("header", null, mascot("awake"), h("h1", null, title), h("p.soft", null, lead)),
      h("div.card.stack", null, content),
      foot && h("footer", null, foot),
    );
  }

  /** A link to another of these pages that keeps the way back.
   * @param {"login" | "forgot"} page @param {string} label */
  linkTo(page, label) {
    return h("a", { href: link([page], { next: this.query.next }) }, label);
  }

  /** @param {Promise<unknown>} request one that begins a session */
  async enter(request) {
    await limited(request);
    if (!(await get("/auth")).user) {
      const hint = "allow cookies for this address, or use the engine's `public_url`, and log in";
      throw new Mistake("that was right, but the browser did not keep the login's cookie", hint);
    }
    startOver(wayBack(this.query));
  }
}
