// The page that creates the owner, with the setup code.

import { post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { field, form, VERBATIM } from "../../parts/actions.js";
import { prose } from "../../parts/text.js";
import { chosenPassword, newPassword, USERNAME } from "./credentials.js";
import { Door } from "./door.js";

const CODE = { name: "code", required: true, autocomplete: "one-time-code", ...VERBATIM };
const NAME_RULE = "Letters and digits, with dots, dashes or underscores after the first.";
const NAME = { ...USERNAME, pattern: "[A-Za-z0-9][\\w.\\-]{0,63}", title: NAME_RULE };

class Setup extends Door {
  /** @override */
  render() {
    const submit = (/** @type {Record<string, string>} */ entries) => {
      const { code, username, email } = entries;
      const login = { username, password: chosenPassword(entries), email: email || undefined };
      return this.enter(post("/auth/setup", { code: code.trim(), ...login }));
    };
    const content = form(
      submit,
      field(
        "Setup code",
        h("input.mono", { ...CODE, ".value": this.params.code ?? "" }),
        prose("The engine logs it, and `pipo ui` fills it in."),
      ),
      field("Username", h("input", NAME)),
      newPassword("Password"),
      field(
        "Email (optional)",
        h("input", { name: "email", type: "email", autocomplete: "email" }),
        "Only for a reset link, should you forget the password.",
      ),
      h("button.primary", null, "Create the owner"),
    );
    return this.frame("Hello, I'm Pipo", "This engine has no owner yet. Make it yours.", content);
  }
}

customElements.define("pipo-setup", Setup);
