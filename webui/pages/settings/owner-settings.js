// The owner's address, password and logins.

import { post } from "../../core/api.js";
import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { link } from "../../core/router.js";
import { acting, field, form } from "../../parts/actions.js";
import { ask } from "../../parts/dialogs.js";
import { shown } from "../../parts/states.js";
import { prose } from "../../parts/text.js";
import { toast } from "../../parts/toasts.js";
import {
  chosenPassword,
  currentPassword,
  limited,
  newPassword,
  startOver,
  USERNAME,
} from "../owner/credentials.js";

/** @typedef {import("../../core/api.js").Got<"/auth">} Auth */

const OPEN =
  "Whoever reaches its port controls it. To turn the login on, set `engine.auth: owner` in " +
  "`config.yaml` and restart the engine.";
const NO_MAIL = "This engine cannot send mail until `engine.mail` is set up in `config.yaml`.";

class OwnerSettings extends Component {
  auth = this.read("/auth", () => ({}));

  /** @override */
  render() {
    return shown(this.auth, (auth) =>
      auth.mode === "open"
        ? h(
            "div.notice.warn",
            null,
            h("strong", null, "This engine has no login"),
            h("p", null, prose(OPEN)),
          )
        : [logins(auth), h("hr"), this.#address(auth), h("hr"), passwordChange(auth)],
    );
  }

  /** @param {Auth} auth */
  #address({ email, mail }) {
    const save = async (/** @type {Record<string, string>} */ entries) => {
      await post("/auth/email", { email: entries.email || undefined });
      await this.auth.refresh();
      toast(entries.email ? "Email saved" : "Email removed");
    };
    const test = acting(async () => {
      await post("/auth/test-mail");
      toast(`Sent a test to ${email}`);
    });
    const props = { name: "email", type: "email", autocomplete: "email", ".value": email ?? "" };
    return form(
      save,
      h(
        "div.stack.tight",
        null,
        h(
          "div.row.with-button",
          null,
          field("Email", h("input", props)),
          h("button", null, "Save"),
          mail && email && h("button", { type: "button", onclick: test }, "Send test email"),
        ),
        h(
          "small",
          null,
          "A reset link goes here if you forget your password. ",
          !mail && prose(NO_MAIL),
        ),
      ),
    );
  }
}

customElements.define("pipo-owner-settings", OwnerSettings);

/** @param {Auth} auth */
function logins({ user }) {
  const logOut = acting(async () => {
    await post("/auth/logout");
    startOver(link(["login"]));
  });
  const logOutAll = async () => {
    const body = h(
      "p",
      null,
      "Every browser must log in again, this one too. Agents and the engine key keep their access.",
    );
    const question = { title: "Log out everywhere?", body, agree: "Log out everywhere" };
    if (await ask({ ...question, isDangerous: true, act: () => post("/auth/logout-all") })) {
      startOver(link(["login"]));
    }
  };
  return h(
    "div.row.explained",
    null,
    h("p", null, "Logged in as ", h("strong", null, user)),
    h(
      "div.row",
      null,
      h("button", { type: "button", onclick: logOut }, "Log out"),
      h("button", { type: "button", onclick: logOutAll }, "Log out everywhere"),
    ),
  );
}

/** @param {Auth} auth */
function passwordChange({ user }) {
  /** @param {Record<string, string>} entries @param {HTMLFormElement} element */
  const change = async (entries, element) => {
    const { current } = entries;
    await limited(post("/auth/password", { current, password: chosenPassword(entries) }));
    element.reset();
    toast("Password changed. Every other browser is logged out.");
  };
  return h(
    "details",
    null,
    h("summary", null, "Change your password"),
    form(
      change,
      // It tells a password manager which of its entries to update.
      h("input", { ...USERNAME, value: user, hidden: true, readonly: true }),
      currentPassword("Current password", "current"),
      newPassword("New password"),
      h("div.row", null, h("button.primary", null, "Change password")),
    ),
  );
}
