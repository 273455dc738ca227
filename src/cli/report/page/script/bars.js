// A lane's counts by column, drawn as stacked bars. They are SVG, so they scale to paper.

/** @import { Cell, Period } from './data.js' */
import { SECOND } from './data.js';
import { DAY } from './format.js';
import { FAILED, SLOW, classes, colour } from './colours.js';
import { countBefore } from './counts.js';

/**
 * Columns of `step` milliseconds. They start at round times, so the first and the last can reach past the view.
 * @typedef {{view: Period, start: number, step: number, length: number}} Columns
 * @typedef {Map<string, Float64Array>} Stacks The counts of each column, by class.
 */

const ROUND_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200].map(
  (step) => step * SECOND,
);
const BAR_HEIGHT = 21;
const MIN_HEIGHT = 2;
/** The scale reaches at least this far, so that a single entry never fills a lane. */
const MIN_PEAK = 30;
const SVG = 'http://www.w3.org/2000/svg';

/**
 * The narrowest round columns of which the view has at most `most`.
 * @param {Period} view
 * @param {number} most
 * @returns {Columns}
 */
export function columnsOf(view, most) {
  const least = (view.to - view.from) / Math.max(1, most);
  const step = ROUND_STEPS.find((round) => round >= least) ?? Math.ceil(least / DAY) * DAY;
  const start = Math.floor(view.from / step) * step;
  return { view, start, step, length: Math.ceil((view.to - start) / step) };
}

/**
 * The part of a column that is in the view.
 * @param {Columns} columns
 * @param {number} at
 */
export const periodOf = ({ view, start, step }, at) => ({
  from: Math.max(view.from, start + at * step),
  to: Math.min(view.to, start + (at + 1) * step),
});

/**
 * @param {{name: string, cells: Cell[]}[]} all
 * @param {Columns} columns
 */
export function stack(all, columns) {
  /** @type {Stacks} */
  const stacks = new Map();
  const columnAt = (/** @type {number} */ time) => Math.floor((time - columns.start) / columns.step);
  for (const { name, cells } of all) {
    const counts = stacks.get(name) ?? new Float64Array(columns.length);
    stacks.set(name, counts);
    for (const cell of cells) {
      const last = Math.min(columns.length - 1, columnAt(cell.to));
      for (let at = Math.max(0, columnAt(cell.from)); at <= last; at++) {
        const { from, to } = periodOf(columns, at);
        counts[at] += countBefore(cell, to) - countBefore(cell, from);
      }
    }
  }
  return stacks;
}

/**
 * @param {Stacks} stacks
 * @param {Columns} columns
 */
export const heights = (stacks, columns) =>
  Array.from({ length: columns.length }, (_, at) =>
    [...stacks.values()].reduce((total, counts) => total + counts[at], 0),
  );

/**
 * A bar's height follows the cube root of its count, so that one entry and thousands both show,
 * and its classes divide it by their shares.
 * @param {Stacks} stacks
 * @param {Columns} columns
 * @param {number} peak The greatest count of any bar, in any lane.
 */
export function drawBars(stacks, columns, peak) {
  const { view } = columns;
  const drawing = document.createElementNS(SVG, 'svg');
  drawing.setAttribute('viewBox', `0 0 1000 ${BAR_HEIGHT}`);
  drawing.setAttribute('preserveAspectRatio', 'none');
  drawing.setAttribute('aria-hidden', 'true');
  const totals = heights(stacks, columns);
  const tops = totals.map(() => BAR_HEIGHT);
  const scale = 1000 / (view.to - view.from);
  for (const name of [FAILED, SLOW, ...classes]) {
    const shapes = [];
    for (const [at, count] of stacks.get(name)?.entries() ?? []) {
      if (count === 0) continue;
      const bar =
        MIN_HEIGHT +
        ((BAR_HEIGHT - MIN_HEIGHT) * (Math.cbrt(totals[at]) - 1)) / (Math.cbrt(Math.max(peak, MIN_PEAK)) - 1);
      const height = (bar * count) / totals[at];
      const { from, to } = periodOf(columns, at);
      const width = (0.88 * (to - from) * scale).toFixed(2);
      tops[at] -= height;
      shapes.push(
        `M${((from - view.from) * scale).toFixed(2)} ${tops[at].toFixed(2)}h${width}v${height.toFixed(2)}h-${width}z`,
      );
    }
    if (shapes.length === 0) continue;
    const path = document.createElementNS(SVG, 'path');
    path.setAttribute('d', shapes.join(''));
    path.setAttribute('fill', colour(name));
    drawing.append(path);
  }
  return drawing;
}
