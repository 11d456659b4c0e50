// Where a chart's axes have their marks, and what these say.

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const WEEKDAY = new Intl.DateTimeFormat(undefined, { weekday: "short" });
const SECOND = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DAY_AND_CLOCK = new Intl.DateTimeFormat(undefined, {
  weekday: "short",
  hour: "numeric",
  minute: "2-digit",
});

/** @typedef {{ start: number, step: number, length: number }} Timeline */

/** Round whole numbers from 0 to at least `most`. @param {number} most */
export function countMarks(most) {
  const least = Math.max(most / 4, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const gap = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  return Array.from({ length: Math.max(Math.ceil(most / gap), 1) + 1 }, (_, nth) => nth * gap);
}

/** The same for ms, but round in minutes, hours or days. @param {number} most */
export function durationMarks(most) {
  const unit = [DAY, HOUR, MINUTE].find((each) => most >= each) ?? 1;
  return countMarks(most / unit).map((mark) => mark * unit);
}

/** A few points at round local times. @param {Timeline} timeline */
export function timeMarks({ start, step, length }) {
  const gap = [5 * MINUTE, 15 * MINUTE, 6 * HOUR].find((each) => step * length <= 4 * each) ?? DAY;
  return Array.from({ length }, (_, index) => ({ index, date: new Date(start + index * step) }))
    .filter(({ date }) => (date.getTime() - date.getTimezoneOffset() * MINUTE) % gap < step)
    .map(({ index, date }) => ({ index, label: (gap === DAY ? WEEKDAY : CLOCK).format(date) }));
}

/** When a point begins, as exactly as its length calls for.
 * @param {Timeline} timeline @param {number} index */
export function timeOf({ start, step }, index) {
  return (step < MINUTE ? SECOND : DAY_AND_CLOCK).format(start + index * step);
}
