// Who a pipeline is, where it takes requests, and its controls.

import "../../controls/controls.js";
import { h } from "../../core/dom.js";
import { link } from "../../core/router.js";
import { copyButton } from "../../parts/actions.js";
import { chained } from "../../parts/chained.js";
import { emoji, stateBadge } from "../../parts/text.js";
import { when } from "../../parts/time.js";
import { stateOf } from "../pipelines/standing.js";

/** @import { Pipeline } from "./tabs.js" */

const ADDRESS = /([A-Z]+) (http:\/\/[^/]+)?(\/in\/.*?)(?=, [A-Z]+ (?:http:\/\/|\/in\/)|$)/g;
const MOST_ADDRESSES = 4;
const MOST_PARTITIONS = 4;

/** @param {Pipeline} pipeline */
export function header(pipeline) {
  const { name, version, file, lifetime, chain, runner } = pipeline;
  return h(
    "header.stack.tight",
    null,
    h("div.row.between", null, [
      h("div.row.title", null, h("h1", null, name), stateBadge(stateOf(pipeline))),
      h("div.row", null, [
        file && editLink({ file }),
        h("pipo-controls", { ".pipeline": pipeline }),
      ]),
    ]),
    h("div.row.about", null, [
      version && h("a", { href: link(["p", name, "versions"]) }, `Version ${version}`),
      runner?.started_at && h("span", null, "started ", when(runner.started_at)),
      lifetime.ends_at && h("span", null, "ends ", when(lifetime.ends_at)),
      chained("fed by", chain.fed_by),
      chained("feeds", chain.feeds),
      file && h("span.mono.file.clipped", { title: file }, h("bdi", null, file)),
    ]),
    addresses(runner?.input ?? ""),
    lag(runner?.partitions ?? []),
  );
}

/** @param {{ topic: string, partition: number, lag: number | null, blocked: boolean }[]} held */
function lag(held) {
  const total = held.reduce((sum, each) => sum + (each.lag ?? 0), 0);
  const worst = held
    .filter((each) => each.blocked || each.lag)
    .sort((a, b) => Number(b.blocked) - Number(a.blocked) || (b.lag ?? 0) - (a.lag ?? 0))
    .slice(0, MOST_PARTITIONS);
  return (
    held.length > 0 &&
    h("div.row.about", null, [
      h("span", null, `Lag ${total.toLocaleString("en")}`),
      h("span", null, `${held.length} partition${held.length > 1 ? "s" : ""}`),
      ...worst.map((each) => {
        const behind = `${each.topic}[${each.partition}] ${each.lag?.toLocaleString("en") ?? "?"}`;
        return h("span.mono", null, each.blocked ? `${behind}, blocked` : behind);
      }),
    ])
  );
}

/** @param {{ file: string } | { pipeline: string }} address */
export function editLink(address) {
  return h("a.button", { href: link(["build"], address) }, emoji("✏️"), "Edit");
}

/** The engine that serves this page passes `/in/` on. @param {string} inputs as a runner words them */
function addresses(inputs) {
  const found = [...inputs.matchAll(ADDRESS)];
  const shown = found.slice(0, MOST_ADDRESSES).map(([, method, own, path]) => {
    const url = `${location.origin}${path}`;
    return h("div.address", { title: own && `Also on its own port, at ${own}${path}` }, [
      h("b.mono", null, method),
      h("span.mono.clipped", null, url),
      copyButton(`Copy ${url}`, () => url),
    ]);
  });
  const more = found.length - shown.length;
  return (
    shown.length > 0 && h("div.row", null, shown, more > 0 && h("small", null, `${more} more`))
  );
}
