// The search box and the time range, both of which live in the address.

import { h } from "../../../../core/dom.js";
import { go, linkWith } from "../../../../core/router.js";

/** @import { Fields, Query } from "../../../../core/router.js" */

const HOUR_MS = 3_600_000;
const RANGES = new Map([
  ["", "Any time"],
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
]);

/** @param {Query} changes */
const filterBy = (changes) => go(linkWith({ ...changes, after: null }));

/** @param {Event} event */
const valueIn = ({ target }) => /** @type {HTMLInputElement} */ (target).value;

/** @param {Fields} query */
export function searchForm({ search = "", since = "", until = "" }) {
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const typed = new FormData(/** @type {HTMLFormElement} */ (event.target)).get("search");
    filterBy({ search: String(typed).trim() });
  };
  const isCustom = Boolean(until) || !RANGES.has(since);
  return h(
    "form.row.filters",
    { role: "search", onsubmit },
    h("input.grow", {
      type: "search",
      name: "search",
      maxlength: 200,
      "aria-label": "Search packets",
      placeholder: "An id, or text in the data or the error",
      ".value": search,
      oninput: (/** @type {Event} */ event) =>
        search && !valueIn(event) && filterBy({ search: "" }),
    }),
    h("button", null, "Search"),
    rangeChoice(isCustom ? "custom" : since),
    isCustom && [bound("From", "since", since), bound("To", "until", until)],
  );
}

/** @param {string} chosen */
function rangeChoice(chosen) {
  const onchange = (/** @type {Event} */ event) => {
    const hourAgo = new Date(Math.floor((Date.now() - HOUR_MS) / 1000) * 1000).toISOString();
    filterBy({ since: valueIn(event) === "custom" ? hourAgo : valueIn(event), until: null });
  };
  const options = [...RANGES, ["custom", "Between…"]].map(([value, label]) =>
    h("option", { value }, label),
  );
  return h("select", { "aria-label": "Received", ".value": chosen, onchange }, options);
}

/** @param {string} label @param {string} key @param {string} moment */
function bound(label, key, moment) {
  const onchange = (/** @type {Event} */ event) => {
    // A year is out of range while its first digits are being typed.
    if (!(/** @type {HTMLInputElement} */ (event.target).validity.valid)) return;
    filterBy({ [key]: valueIn(event) && new Date(valueIn(event)).toISOString() });
  };
  const limits = { step: 1, min: "1971-01-01T00:00", max: "9000-01-01T00:00" };
  const input = h("input", {
    type: "datetime-local",
    ...limits,
    ".value": local(moment),
    onchange,
  });
  return h("label.choice.soft", null, label, input);
}

/** As a datetime-local input takes it. @param {string} moment epoch ms or ISO 8601 */
function local(moment) {
  const date = new Date(/^\d+$/.test(moment) ? Number(moment) : moment);
  if (Number.isNaN(date.getTime())) return "";
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 19).replace(/:00$/, "");
}
