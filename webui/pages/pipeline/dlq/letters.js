// The letters of one group, a page at a time, to be picked and acted on.

import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import { link, linkWith } from "../../../core/router.js";
import { count } from "../../../core/wording.js";
import { shown } from "../../../parts/states.js";
import { when } from "../../../parts/time.js";
import { deedButtons } from "./deeds.js";

/** @import { Shapes } from "../../../core/api.js" */
/** @import { Choice, Desk } from "./deeds.js" */
/** @typedef {Shapes["ListedPacket"]} Letter */

const PAGE = 20;

class Letters extends Component {
  desk = /** @type {Desk} */ ({});
  group = /** @type {Shapes["DlqGroup"]} */ ({});
  /** @type {string | undefined} */
  olderThan;
  /** @type {Set<string>} */
  #picked = new Set();
  #seen = "";
  #page = this.read("/pipelines/{name}/dlq", () => ({
    name: this.desk.name,
    group: this.group.id,
    after: this.olderThan,
    limit: PAGE,
    preview: true,
  }));

  /** @override */
  render() {
    return shown(this.#page, ({ packets, next }) => {
      const picked = packets.filter((letter) => this.#picked.has(letter.packet_id));
      const vary = packets.some(({ error }) => error?.message !== this.group.sample.error?.message);
      return [
        packets.length > 0 && this.#bar(packets, picked),
        h(
          "ul",
          null,
          packets.map((letter) => this.#row(letter, vary)),
        ),
        (next || this.olderThan) &&
          h(
            "nav.row.end",
            { "aria-label": "Pages of dead letters" },
            this.olderThan && h("a.button.small", { href: linkWith({ after: null }) }, "Newest"),
            next && h("a.button.small", { href: linkWith({ after: next }) }, "Older"),
          ),
      ];
    });
  }

  /** The list follows its group, but stands still while the person is picking. @override */
  drawn() {
    const now = `${this.group.count} ${this.group.last_at}`;
    const isPicking = this.#page.value?.packets.some((each) => this.#picked.has(each.packet_id));
    if (now === this.#seen || isPicking) return;
    if (this.#seen) this.#page.refresh();
    this.#seen = now;
  }

  /** @param {Letter[]} letters @param {Letter[]} picked */
  #bar(letters, picked) {
    const isAll = picked.length === letters.length;
    const box = h("input", {
      type: "checkbox",
      ".checked": isAll,
      ".indeterminate": picked.length > 0 && !isAll,
      onchange: () => this.#pick(letters, !isAll),
    });
    const label = picked.length ? `${count(picked.length)} selected` : "Select all on this page";
    return h(
      "div.picking",
      null,
      h("label.choice", null, box, label),
      picked.length > 0 && this.#buttons(picked, { suffix: " selected", look: ".small" }),
    );
  }

  /** @param {Letter} letter @param {boolean} withMessage */
  #row(letter, withMessage) {
    const { packet_id: id, error } = letter;
    const isPicked = this.#picked.has(id);
    return h(
      "li",
      { key: id, class: { picked: isPicked } },
      h("input", {
        type: "checkbox",
        "aria-label": `Select ${id}`,
        ".checked": isPicked,
        onchange: () => this.#pick([letter], !isPicked),
      }),
      h(
        "div.about",
        null,
        h(
          "div.row",
          null,
          h("a.mono", { href: link(["p", this.desk.name, "packets", id]) }, id),
          h("small", null, when(letter.updated_at), ` · v${letter.version}`),
        ),
        letter.preview && h("div.mono.clipped", null, letter.preview),
        withMessage && h("small.block.clipped", null, String(error?.message ?? "")),
      ),
      this.#buttons([letter], { whose: id, look: ".small.quiet" }),
    );
  }

  /** @param {Letter[]} letters @param {Parameters<typeof deedButtons>[2]} labels */
  #buttons(letters, labels) {
    /** @type {Choice} */
    const choice = {
      which: { ids: letters.map((letter) => letter.packet_id) },
      count: letters.length,
      oldestVersion: Math.min(...letters.map((letter) => letter.version)),
    };
    const changed = async () => {
      this.#pick(letters, false);
      await this.#page.refresh();
      await this.desk.changed();
    };
    return deedButtons({ ...this.desk, changed }, choice, labels);
  }

  /** @param {Letter[]} letters @param {boolean} isPicked */
  #pick(letters, isPicked) {
    for (const { packet_id } of letters) this.#picked[isPicked ? "add" : "delete"](packet_id);
    this.update();
  }
}

customElements.define("pipo-dlq-letters", Letters);
