// The page that a reset link opens.

import { post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { form } from "../../parts/actions.js";
import { chosenPassword, newPassword } from "./credentials.js";
import { Door } from "./door.js";

class Reset extends Door {
  /** @override */
  render() {
    const { token } = this.params;
    const content = form(
      (entries) => this.enter(post("/auth/reset", { token, password: chosenPassword(entries) })),
      newPassword("New password"),
      h("button.primary", null, "Set password and log in"),
    );
    const another = this.linkTo("forgot", "Ask for a new link");
    return this.frame("Choose a new password", "Every other login ends.", content, another);
  }
}

customElements.define("pipo-reset", Reset);
