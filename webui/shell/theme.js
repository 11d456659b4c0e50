// Light or dark: the system's, until one is picked.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { recall, remember } from "../core/remembered.js";
import { emoji } from "../parts/text.js";

const root = document.documentElement;
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

root.dataset.theme = recall("theme") ?? "";

class Theme extends Component {
  /** @override @param {AbortSignal} signal */
  start(signal) {
    systemIsDark.addEventListener("change", () => this.update(), { signal });
  }

  /** @override */
  render() {
    const systems = systemIsDark.matches ? "dark" : "light";
    const other = (root.dataset.theme || systems) === "dark" ? "light" : "dark";
    const onclick = () => {
      // Picking the system's theme follows the system again.
      root.dataset.theme = other === systems ? "" : other;
      remember("theme", root.dataset.theme || undefined);
      this.update();
    };
    const label = `Switch to the ${other} theme`;
    const props = { type: "button", "aria-label": label, title: label, onclick };
    return h("button.quiet", props, emoji(other === "dark" ? "🌙" : "☀️"));
  }
}

customElements.define("pipo-theme", Theme);
