// `<pipo-source .path .text>`: a whole file under its name, coloured if it is a pipeline.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { plural } from "../core/wording.js";
import { copyButton } from "../parts/actions.js";
import { badge } from "../parts/text.js";
import { listing } from "./listing.js";
import { hasUnseen, quoted } from "./unseen.js";
import { highlight } from "./yaml.js";

// The rarer breaks end a line for some parsers and not for others, so they are shown as well.
const BREAK = /\r?\n|(?<=[\r\u2028\u2029])/;

/** @param {string} text */
export function linesOf(text) {
  const lines = text.split(BREAK);
  return lines.at(-1) ? lines : lines.slice(0, -1);
}

class Source extends Component {
  path = "";
  text = "";

  /** @override */
  render() {
    const texts = linesOf(this.text);
    const lines = texts.map((text, index) => ({ numbers: [index + 1], text }));
    const caption = h(
      "header.row",
      null,
      h("strong.mono", null, quoted(this.path)),
      h("small.grow.nowrap", null, plural(lines.length, "line")),
      texts.some(hasUnseen) && badge("bad", "unseen characters"),
      copyButton(`Copy ${this.path}`, () => this.text),
    );
    const body = listing(lines, this.path.endsWith(".pipo") ? highlight : undefined);
    return h("div.sheet", null, caption, body);
  }
}

customElements.define("pipo-source", Source);
