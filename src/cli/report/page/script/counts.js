// Counts what a view selects. Every number and every bar of a view comes from here, so they agree.

/** @import { Cell, Lane, Period, Series } from './data.js' */
/** @import { View } from './address.js' */
import { whole } from './data.js';
import { number } from './format.js';

/**
 * `doubt` is the most by which `count` can be wrong. `from` and `to` are the seconds of the first entry and the last.
 * @typedef {{count: number, doubt: number, from: number, to: number, sums: number[]}} Total
 */

/**
 * @template T
 * @typedef {Total & {series: T}} Counted
 */

/** What the `node` of a view is for the entries that name none. */
export const NO_NODE = '(no node)';

/**
 * How many of a cell's entries came before a time. Its first and its last are known, and the others are spread evenly.
 * @param {Cell} cell
 * @param {number} time
 */
export function countBefore(cell, time) {
  if (time <= cell.from) return 0;
  if (time > cell.to) return cell.count;
  return Math.max(1, Math.ceil(((time - cell.from) * (cell.count - 1)) / (cell.to - cell.from)));
}

export const isWhole = (/** @type {Period} */ period) => period.from === whole.from && period.to === whole.to;

/**
 * Entries without a time count only when the period is the whole report.
 * @param {Cell[]} cells
 * @param {Period} period
 */
export function countIn(cells, period) {
  /** @type {Total} */
  const total = { count: 0, doubt: 0, from: Infinity, to: -Infinity, sums: [0, 0, 0, 0] };
  for (const cell of cells) {
    if (cell.from === 0) {
      total.count += isWhole(period) ? cell.count : 0;
      continue;
    }
    if (cell.from >= period.to) break;
    if (cell.to < period.from) continue;
    const count = countBefore(cell, period.to) - countBefore(cell, period.from);
    total.count += count;
    if (cell.from < period.from || cell.to >= period.to) total.doubt += Math.max(0, cell.count - 2);
    if (count === 0) continue;
    cell.sums.forEach((sum, at) => (total.sums[at] += (sum * count) / cell.count));
    const last = cell.to < period.to ? cell.to : count === 1 && cell.from >= period.from ? cell.from : period.to - 1;
    const first = cell.from >= period.from ? cell.from : count === 1 && cell.to < period.to ? cell.to : period.from;
    total.from = Math.min(total.from, first);
    total.to = Math.max(total.to, last);
  }
  return total;
}

/** @param {Total[]} totals */
export function sum(totals) {
  const all = countIn([], whole);
  for (const total of totals) {
    all.count += total.count;
    all.doubt += total.doubt;
    all.from = Math.min(all.from, total.from);
    all.to = Math.max(all.to, total.to);
    total.sums.forEach((part, at) => (all.sums[at] += part));
  }
  return all;
}

/** A count, marked if it is an estimate. */
export const countText = (/** @type {Total} */ total, format = number) =>
  `${total.doubt > 0 ? '≈' : ''}${format(total.count)}`;

/**
 * @param {Lane} lane
 * @param {View} view
 */
export function hasLane(lane, view) {
  const allows = (/** @type {string} */ wanted, /** @type {string} */ name) => wanted === '' || wanted === name;
  return (
    allows(view.cluster, lane.cluster) &&
    allows(view.node, lane.node || NO_NODE) &&
    allows(view.component, lane.component)
  );
}

/**
 * Whether the view's filters and its search select something, whatever its time.
 * @param {{lane: Lane, class: string, words: string}} series
 * @param {View} view
 */
export function selects(series, view) {
  const hasClass = view.class === '' || view.class === series.class;
  return hasClass && hasLane(series.lane, view) && series.words.includes(view.search.trim().toLowerCase());
}

/**
 * The series that have, or may have, entries in the view.
 * @template {Series} T
 * @param {T[]} all
 * @param {View} view
 * @returns {Counted<T>[]}
 */
export function counted(all, view) {
  const totals = all
    .filter((series) => selects(series, view))
    .map((series) => ({ series, ...countIn(series.cells, view) }));
  return totals.filter((total) => total.count > 0 || total.doubt > 0);
}

/**
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const each of items) {
    const key = keyOf(each);
    const group = groups.get(key);
    if (group) group.push(each);
    else groups.set(key, [each]);
  }
  return groups;
}

/**
 * Totals by key, the greatest first.
 * @template T
 * @param {Counted<T>[]} totals
 * @param {(series: T) => string} keyOf
 */
export function ranked(totals, keyOf) {
  const groups = [...groupBy(totals, (total) => keyOf(total.series))].map(([key, parts]) => ({
    key,
    parts,
    ...sum(parts),
  }));
  return groups.filter((group) => group.count > 0).sort((a, b) => b.count - a.count);
}
