// The login page.

import { post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { field, form } from "../../parts/actions.js";
import { currentPassword, USERNAME } from "./credentials.js";
import { Door } from "./door.js";

class Login extends Door {
  /** @override */
  render() {
    const content = form(
      ({ username, password }) =>
        this.enter(post("/auth/login", { username: username.trim(), password })),
      field("Username", h("input", USERNAME)),
      currentPassword("Password", "password"),
      h("button.primary", null, "Log in"),
    );
    const lead = this.query.next?.startsWith("/connect/")
      ? "An agent asks to connect. Log in to decide."
      : "Log in to see your pipelines.";
    return this.frame(
      "Welcome back",
      lead,
      content,
      this.linkTo("forgot", "Forgot your password?"),
    );
  }
}

customElements.define("pipo-login", Login);
