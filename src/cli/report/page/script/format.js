// Numbers, durations, times and names as text. All times are in UTC.

/** @import { Lane, Period } from './data.js' */
import { whole } from './data.js';

export const DAY = 86_400_000;

const NUMBERS = new Intl.NumberFormat('en-US');
const SHORT_NUMBERS = new Intl.NumberFormat('en-US', { notation: 'compact' });

export const number = (/** @type {number} */ value) => NUMBERS.format(value);
export const shortNumber = (/** @type {number} */ value) =>
  value < 10_000 ? number(value) : SHORT_NUMBERS.format(value);

/**
 * @param {number} value
 * @param {string} one
 */
export const plural = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

/** @param {number} ms */
export function duration(ms) {
  if (ms < 999.5) return `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(1)} s`;
  if (ms < 7_200_000) return `${(ms / 60_000).toFixed(1)} min`;
  return ms < 2 * DAY ? `${(ms / 3_600_000).toFixed(1)} h` : `${(ms / DAY).toFixed(1)} days`;
}

export const roundDuration = (/** @type {number} */ ms) => duration(ms).replace('.0 ', ' ');
export const isoTime = (/** @type {number} */ ms) => new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
export const dateOf = (/** @type {number} */ ms) => isoTime(ms).split('T')[0];
export const timeOfDay = (/** @type {number} */ ms) => isoTime(ms).slice(-9, -1);

/** A time, with its date if the logs have more than one. */
export function clock(/** @type {number} */ ms) {
  return dateOf(whole.from) === dateOf(whole.to - 1) ? timeOfDay(ms) : `${dateOf(ms)} ${timeOfDay(ms)}`;
}

/**
 * The second time has its date only if that is another.
 * @param {Period} period
 */
export function between({ from, to }, start = clock(from)) {
  if (isoTime(from) === isoTime(to)) return start;
  return `${start} to ${dateOf(from) === dateOf(to) ? '' : `${dateOf(to)} `}${timeOfDay(to)}`;
}

/** @param {Lane} lane */
export const placeOf = (lane) => [lane.cluster, lane.node].filter(Boolean).join(' ');

/**
 * The first few of some names.
 * @param {string[]} names
 */
export function few(names) {
  const sorted = [...new Set(names)].filter(Boolean).sort();
  return sorted.length > 4 ? `${sorted.slice(0, 3).join(', ')} and ${sorted.length - 3} more` : sorted.join(', ');
}
