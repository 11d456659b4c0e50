// `<pipo-diff .diff>`: what differs between two texts of a pipeline. It takes a unified diff, or
// an answer that has one.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";
import { count } from "../core/wording.js";
import { badge } from "../parts/text.js";
import { listing } from "../source/listing.js";
import { hasUnseen, quoted } from "../source/unseen.js";
import { highlightLine } from "../source/yaml.js";
import { readUnified } from "./unified.js";

useStyles(import.meta.url);

class Diff extends Component {
  /** @type {string | { diff: string, files_changed?: string[] }} */
  diff = "";

  /** @override */
  render() {
    const given = typeof this.diff === "string" ? { diff: this.diff } : this.diff;
    const { from, to, lines } = readUnified(given.diff);
    const files = given.files_changed ?? [];
    const tally = (/** @type {string} */ kind) => lines.filter((each) => each.kind === kind).length;
    const caption = h(
      "header.row",
      null,
      h("strong.mono.grow", null, quoted(`${from} → ${to.split(" ").at(-1)}`)),
      hasUnseen(given.diff) && badge("bad", "unseen characters"),
      changeSize({ added: tally("added"), removed: tally("removed") }),
    );
    const sheet = lines.length
      ? [caption, listing(lines, (texts) => texts.map(highlightLine))]
      : h("p.soft", null, "The pipeline's text is the same in both.");
    const others = h(
      "div.notice.info",
      null,
      h("strong", null, "These modules and schemas differ too"),
      h("p.mono", null, quoted(files.join(", "))),
    );
    return h("div.stack.tight", null, h("div.sheet", null, sheet), files.length > 0 && others);
  }
}

customElements.define("pipo-diff", Diff);

/** +3 −1 @param {{ added: number, removed: number }} lines */
export function changeSize({ added, removed }) {
  return h(
    "span.mono.nowrap",
    { role: "img", "aria-label": `Lines: ${added} added, ${removed} removed` },
    h("span.good.toned", null, `+${count(added)} `),
    h("span.bad.toned", null, `−${count(removed)}`),
  );
}
