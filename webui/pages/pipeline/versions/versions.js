// The Versions tab: the history, beside the chosen version.

import { Component } from "../../../core/component.js";
import { h } from "../../../core/dom.js";
import { link } from "../../../core/router.js";
import { useStyles } from "../../../core/styles.js";
import { count } from "../../../core/wording.js";
import { empty, shown } from "../../../parts/states.js";
import { badge } from "../../../parts/text.js";
import { when } from "../../../parts/time.js";
import { author } from "../../../proposals/author.js";
import { quoted } from "../../../source/unseen.js";
import "./version.js";

/** @import { Shapes } from "../../../core/api.js" */
/** @import { Fields } from "../../../core/router.js" */

useStyles(import.meta.url);

const PAGE = 25;

class Versions extends Component {
  name = "";
  /** @type {Shapes["InFull"] | undefined} */
  pipeline;
  /** @type {Fields} */
  params = {};
  /** @type {Fields} */
  query = {};
  history = this.read("/pipelines/{name}/versions", () => ({ name: this.name }), { every: 3000 });
  /** A new version does not take the place of the one that is being read. */
  #latestAtFirst = 0;

  /** @override */
  render() {
    if (this.history.error?.code === "not_found" || this.history.value?.latest === null) {
      return empty("🌱", "No version yet", "The first is recorded when the pipeline starts.");
    }
    return shown(this.history, ({ versions, latest }) => {
      this.#latestAtFirst ||= latest ?? 0;
      const chosen = Math.trunc(Number(this.params.id)) || this.#latestAtFirst;
      const version = h("pipo-version.stack", {
        ".name": this.name,
        ".number": chosen,
        ".latest": latest,
        ".isRunning": this.pipeline?.state === "running",
        ".query": this.query,
        onchanged: () => this.history.refresh(),
      });
      const side = chosen > (latest ?? 0) ? notYet(chosen) : version;
      return h("div.sides", null, this.#list(versions, chosen), side);
    });
  }

  /** The page on which the chosen one is. @param {Shapes["Version"][]} versions @param {number} chosen */
  #list(versions, chosen) {
    const index = versions.findIndex(({ version }) => version === chosen);
    const start = Math.floor(Math.max(index, 0) / PAGE) * PAGE;
    const to = (/** @type {number} */ version) => link(["p", this.name, "versions", version]);
    const turn = (/** @type {Shapes["Version"] | undefined} */ next, /** @type {string} */ label) =>
      next && h("a.soft", { href: to(next.version) }, label);
    const rows = versions.slice(start, start + PAGE).map((each) =>
      h(
        "a",
        {
          key: each.version,
          href: to(each.version),
          "aria-current": each.version === chosen || null,
        },
        h(
          "span.row",
          null,
          h("strong", null, `v${each.version}`),
          each === versions[0] && badge("good", "latest"),
          each.pending > 0 && badge("info", `${count(each.pending)} pending`),
          h("small.grow.number", null, when(each.created_at)),
        ),
        each.reason && h("span.reason", null, quoted(each.reason)),
        h("small", null, author(each.author, each.author_kind)),
      ),
    );
    return h(
      "nav.card.flush",
      { "aria-label": "Versions" },
      turn(versions[start - 1], "↑ Newer"),
      rows,
      turn(versions[start + PAGE], "↓ Older"),
    );
  }
}

customElements.define("pipo-versions", Versions);

/** @param {number} version */
function notYet(version) {
  const why = "After a change that needs a restart, it appears here once the drain is over.";
  return empty("⏳", `There is no version ${version} yet`, h("p", null, why));
}
