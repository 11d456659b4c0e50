// What a search finds. The engine looks for a moment at a time, so this asks again from where it
// stopped, and says how far back that is.

import { ApiError, get } from "../../../../core/api.js";
import { Component } from "../../../../core/component.js";
import { h } from "../../../../core/dom.js";
import { linkWith } from "../../../../core/router.js";
import { moment, plural } from "../../../../core/wording.js";
import { empty, loading, problem } from "../../../../parts/states.js";
import { olderLink, packetTable, withheldNotice } from "./table.js";

/** @import { Shapes } from "../../../../core/api.js" */

// A search takes time from the pipeline, so a long one waits to be told to go on.
const ROUNDS = 15;

class PacketSearch extends Component {
  pipeline = /** @type {import("../../tabs.js").Pipeline} */ ({});
  wanted = /** @type {import("./list.js").Wanted} */ ({});
  /** The last answer, with the packets of all so far. @type {Shapes["Page"] | undefined} */
  found;
  /** @type {ApiError | undefined} */
  error;
  /** @type {AbortController | undefined} */
  looking;

  /** @override @param {AbortSignal} signal */
  start(signal) {
    signal.addEventListener("abort", () => this.looking?.abort());
    this.#look();
  }

  /** @override */
  render() {
    const { found, error, pipeline, wanted } = this;
    if (!found) return error ? problem(error) : loading();
    const changed = async () => {
      this.fire("changed");
      this.found = undefined;
      await this.#look();
    };
    const clear = h("a", { href: linkWith({ search: null, after: null }) }, "Clear the search");
    return [
      error && problem(error),
      withheldNotice(found.withheld, " Only ids and errors are searched."),
      found.packets.length > 0
        ? packetTable(found.packets, { pipeline, wanted, changed })
        : !found.next && empty("🔍", `Nothing matches “${wanted.search}”`, clear),
      (found.next || found.packets.length > 0) && this.#progress(found),
    ];
  }

  /** @param {Shapes["Page"]} found */
  #progress({ packets, next, searched_back_to: back }) {
    const { looking } = this;
    const reach = next && back ? `Looked back to ${moment(back)}.` : "Nothing older matches.";
    const onclick = () => (looking ? looking.abort() : this.#look());
    return h(
      "div.row.between",
      null,
      h("p.soft", { role: "status" }, `${plural(packets.length, "match", "matches")}. ${reach}`),
      next &&
        (this.#room()
          ? h("button", { type: "button", onclick }, looking ? "Stop looking" : "Look further back")
          : olderLink(next)),
    );
  }

  #room() {
    return Number(this.wanted.limit) - (this.found?.packets.length ?? 0);
  }

  async #look() {
    this.looking?.abort();
    const looking = new AbortController();
    this.update({ looking, error: undefined });
    try {
      for (let round = 0; round < ROUNDS; round++) {
        const after = this.found?.next ?? this.wanted.after;
        const args = { ...this.wanted, after, limit: this.#room() };
        const page = await get("/pipelines/{name}/packets", args, looking.signal);
        const packets = [...(this.found?.packets ?? []), ...page.packets];
        this.update({ found: { ...page, packets } });
        if (!page.next || !this.#room()) break;
      }
    } catch (error) {
      if (error instanceof ApiError) this.update({ error });
      else if (!looking.signal.aborted) throw error;
    } finally {
      if (this.looking === looking) this.update({ looking: undefined });
    }
  }
}

customElements.define("pipo-packet-search", PacketSearch);
