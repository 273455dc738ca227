// Draws when a process ran, when it was down, and how it ended.

/** @import { Lane, Period } from './data.js' */
import { whole } from './data.js';
import { element, percent } from './dom.js';
import { clock } from './format.js';

/** @typedef {Period & {state: 'running' | 'starting' | 'down' | 'stopped' | 'unseen', words: string}} Phase */

/** @type {Record<string, string>} */
const ENDS = {
  stopped: 'was asked to stop',
  crash: 'crashed',
  killed: 'was killed',
  lost_lease: 'lost its lease',
  fatal: 'exited with an error',
  start_failed: 'failed to start',
  unknown: 'ended without a word',
};

/**
 * A process's states from the report's first time to its last. It has none if its log shows no life.
 * @param {Lane} lane
 */
export function phases({ lives }) {
  /** @type {Phase[]} */
  const all = [];
  if (lives.length > 0) all.push({ from: whole.from, to: lives[0].from, state: 'unseen', words: 'No entry yet' });
  lives.forEach((life, at) => {
    const serving = life.end === 'start_failed' ? life.to : life.ready ?? life.from;
    const next = lives.at(at + 1)?.from;
    const after = { from: life.to, to: next ?? whole.to };
    all.push({ from: life.from, to: serving, state: life.started || life.end === 'start_failed' ? 'starting' : 'running', words: life.started ? 'Starting' : 'Running' });
    all.push({ from: serving, to: life.to, state: 'running', words: 'Running' });
    if (life.end === 'running') {
      all.push({ ...after, state: 'unseen', words: `No entry after ${clock(life.to)}` });
    } else {
      const then = next === undefined ? 'The logs show no later start.' : `It started at ${clock(next)}.`;
      const words = `It ${ENDS[life.end] ?? 'ended'} ${life.end === 'unknown' ? 'by' : 'at'} ${clock(life.to)}. ${then}`;
      all.push({ ...after, state: life.end === 'stopped' ? 'stopped' : 'down', words });
    }
  });
  return all.filter((phase) => phase.from < phase.to);
}

/**
 * The style that puts an element over a period.
 * @param {Period} period
 * @param {Period} view
 */
export function placed(period, view) {
  const from = Math.max(period.from, view.from);
  const to = Math.min(period.to, view.to);
  return { left: percent((from - view.from) / (view.to - view.from)), width: percent((to - from) / (view.to - view.from)) };
}

/**
 * @param {Period} period
 * @param {Period} view
 */
export const overlaps = (period, view) => period.from < view.to && period.to >= view.from;

/**
 * @param {Lane} lane
 * @param {Period} view
 */
export function drawPhases(lane, view) {
  const visible = phases(lane).filter((phase) => overlaps(phase, view));
  return visible.map((phase) => element('i', { className: `life ${phase.state}`, style: placed(phase, view) }));
}

/**
 * A mark for each end that was not asked for.
 * @param {Lane} lane
 * @param {Period} view
 */
export function drawEnds(lane, view) {
  const ends = lane.lives.filter((life) => !['running', 'stopped'].includes(life.end) && life.to >= view.from && life.to < view.to);
  return ends.map((life) => {
    const style = { left: placed({ from: life.to, to: life.to }, view).left };
    const ariaLabel = `${ENDS[life.end] ?? 'ended'}, ${clock(life.to)}`;
    return element('b', { className: 'end', role: 'img', ariaLabel, style }, life.end === 'unknown' ? '?' : '×');
  });
}
