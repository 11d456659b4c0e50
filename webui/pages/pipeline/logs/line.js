// One line of a log, with its packets as links.

import { h } from "../../../core/dom.js";
import { PACKET_ID } from "../../../core/ids.js";
import { link } from "../../../core/router.js";
import { plural } from "../../../core/wording.js";
import { prose } from "../../../parts/text.js";

const LONGEST = 4000;
const CLOCK = new Intl.DateTimeFormat(undefined, {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
  hourCycle: "h23",
});

/** @param {import("./tail.js").Entry} entry @param {string} pipeline */
export function logLine({ number, level, text, at }, pipeline) {
  if (level === "gap") return h("div.gap", { key: number }, prose(text));
  const pieces = text
    .slice(0, LONGEST)
    .split(PACKET_ID)
    .map((piece, index) =>
      index % 2 ? h("a", { href: link(["p", pipeline, "packets", piece]) }, piece) : piece,
    );
  const more = text.length - LONGEST;
  const ms = Date.parse(at ?? "");
  return h(
    "div.line",
    { key: number, "data-level": level },
    h("time", { title: at }, !Number.isNaN(ms) && CLOCK.format(ms)),
    h("b", null, at && level),
    h("span", null, pieces, more > 0 && h("em.soft", null, ` … ${plural(more, "more character")}`)),
  );
}
