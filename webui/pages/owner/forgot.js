// The page that asks for a reset link, or names the command where no mail can be sent.

import { post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { field, form } from "../../parts/actions.js";
import { prose } from "../../parts/text.js";
import { watch } from "../../shell/watch.js";
import { limited, USERNAME } from "./credentials.js";
import { Door } from "./door.js";

const TITLE = "Forgot your password?";

class Forgot extends Door {
  isSent = false;

  /** @override */
  render() {
    const back = this.linkTo("login", "Back to the login");
    if (!watch.auth?.mail) {
      const command = [
        h("p", null, "Choose a new one in a terminal on the engine's machine:"),
        h("pre", null, "pipo owner reset"),
      ];
      return this.frame(TITLE, "This engine cannot send mail.", command, back);
    }
    const submit = async (/** @type {Record<string, string>} */ { login }) => {
      this.update({ isSent: false });
      await limited(post("/auth/forgot", { login }));
      this.update({ isSent: true });
    };
    const sent = h(
      "div.notice.good",
      { role: "status" },
      h("strong", null, "Check your inbox"),
      h("p", null, "If that is the owner, a link is on its way. It works once, for 30 minutes."),
    );
    const content = form(
      submit,
      field("Username or email", h("input", { ...USERNAME, name: "login" })),
      h("button.primary", null, "Send a reset link"),
      this.isSent && sent,
      h("small", null, prose("No mail? Run `pipo owner reset` on the engine's machine.")),
    );
    return this.frame(TITLE, "Pipo can mail you a link to choose a new one.", content, back);
  }
}

customElements.define("pipo-forgot", Forgot);
