// Where a chart's axes have their marks, and what these say.

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const MAGNITUDES = [10, 100, 1000, 10_000, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY];
const WIDEST_EVEN_SPREAD = 50;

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

/**
 * The same for ms, but round in minutes, hours or days. Where a spike would flatten the rest,
 * each mark is many times the one before.
 * @param {number} most @param {number} least
 */
export function durationMarks(most, least = most) {
  if (most > WIDEST_EVEN_SPREAD * Math.max(least, 10)) {
    const above = MAGNITUDES.filter((mark) => mark > least);
    const below = above.filter((mark) => mark < most);
    const top = above.find((mark) => mark >= most) ?? Math.ceil(most / DAY) * DAY;
    return [0, ...below.filter((_, nth) => below.length < 6 || nth % 2 === 0), top];
  }
  const unit = [DAY, HOUR, MINUTE].find((each) => most >= each) ?? 1;
  return countMarks(most / unit).map((mark) => mark * unit);
}

/** From 0 to 1, on an axis whose marks are evenly spaced.
 * @param {number} value @param {number[]} marks */
export function heightOf(value, marks) {
  const upper = Math.max(
    marks.findIndex((mark) => mark >= value),
    1,
  );
  const beyond = (value - marks[upper - 1]) / (marks[upper] - marks[upper - 1]);
  return (upper - 1 + beyond) / (marks.length - 1);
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
