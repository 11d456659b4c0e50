// Numbers, spans of time and sizes as people read them.

const WHOLE = new Intl.NumberFormat("en");
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** 12,345 @param {number} amount */
export const count = (amount) => WHOLE.format(amount);

/** 12.3K @param {number} amount */
export const roughly = (amount) => SHORT.format(amount);

/** 1 packet, 2 packets @param {number} amount @param {string} one @param {string} [many] */
export const plural = (amount, one, many = `${one}s`) =>
  `${count(amount)} ${amount === 1 ? one : many}`;

/** @param {number | string} at epoch ms or ISO 8601 */
export const moment = (at) => MOMENT.format(new Date(at));

/** 0.4 ms, 1.2 s, 3m 12s, 2d 4h @param {number} ms */
export function duration(ms) {
  if (ms < 999.5) return `${Number(ms.toPrecision(ms < 10 ? 2 : 3))} ms`;
  if (ms < 59_500) return `${Number((ms / 1000).toPrecision(2))} s`;
  const s = Math.round(ms / 1000);
  const parts = [
    [Math.floor(s / 86_400), "d"],
    [Math.floor(s / 3600) % 24, "h"],
    [Math.floor(s / 60) % 60, "m"],
    [s % 60, "s"],
  ];
  const first = parts.findIndex(([amount]) => amount);
  const shown = parts.slice(first, first + 2).filter(([amount]) => amount);
  return shown.map((part) => part.join("")).join(" ");
}

/** 15.2 MB @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** The engine's messages begin in lower case. A key or a call stays as it is spelled.
 * @param {string} text */
export const capitalized = (text) =>
  text.replace(/^[a-z](?![a-z\d]*(_|\(|\.\w))/, (it) => it.toUpperCase());
