// Draws when a process ran, when it was down, and how it ended.

/** @import { Lane, Life, Period } from './data.js' */
import { whole } from './data.js';
import { element, percent } from './dom.js';
import { clock } from './format.js';

/** @typedef {Period & {state: 'running' | 'starting' | 'down' | 'stopped' | 'silent' | 'unseen', words: string}} Phase */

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
/** A process that ends within this long, and has not begun to serve, was still starting. */
const START_MS = 60_000;
/** Ends that lie closer together than this share of the view have one mark. */
const MARK_SHARE = 0.012;

/**
 * When a process had finished starting.
 * @param {Life} life
 * @param {boolean} logsReady Some of its lives say when they began to serve.
 */
function servingFrom(life, logsReady) {
  if (life.end === 'start_failed') return life.to;
  const wasCutShort = logsReady && life.started && life.end !== 'running' && life.to - life.from < START_MS;
  return life.ready ?? (wasCutShort ? life.to : life.from);
}

/**
 * What followed a life.
 * @param {Life} life
 * @param {number | undefined} next When the next began.
 * @returns {Phase}
 */
function aftermath(life, next) {
  const period = { from: life.to, to: next ?? whole.to };
  if (life.end === 'running') return { ...period, state: 'unseen', words: `No entry after ${clock(life.to)}.` };
  if (life.end === 'unknown' && life.to === next) {
    const words = `It ended without a word, between ${clock(life.alive)} and its start at ${clock(next)}.`;
    return { from: life.alive, to: next, state: 'silent', words };
  }
  const ending = `It ${ENDS[life.end] ?? 'ended'} ${life.end === 'unknown' ? 'by' : 'at'} ${clock(life.to)}.`;
  const then = next === undefined ? 'The logs show no later start.' : `It started at ${clock(next)}.`;
  return { ...period, state: life.end === 'stopped' ? 'stopped' : 'down', words: `${ending} ${then}` };
}

/**
 * A process's states from the report's first time to its last. It has none if its log shows no life.
 * @param {Lane} lane
 */
export function phases({ lives }) {
  /** @type {Phase[]} */
  const all = [];
  const logsReady = lives.some((life) => life.ready !== null);
  if (lives.length > 0) all.push({ from: whole.from, to: lives[0].from, state: 'unseen', words: 'No entry yet.' });
  lives.forEach((life, at) => {
    const after = aftermath(life, lives.at(at + 1)?.from);
    const serving = Math.min(servingFrom(life, logsReady), after.from);
    all.push({ from: life.from, to: serving, state: 'starting', words: 'Starting.' });
    all.push({ from: serving, to: after.from, state: 'running', words: 'Running.' });
    all.push(after);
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
  return {
    left: percent((from - view.from) / (view.to - view.from)),
    width: percent((to - from) / (view.to - view.from)),
  };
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
  const ends = lane.lives.filter(
    (life) => !['running', 'stopped'].includes(life.end) && life.to >= view.from && life.to < view.to,
  );
  let marked = -Infinity;
  return ends.flatMap((life) => {
    if (life.to - marked < MARK_SHARE * (view.to - view.from)) return [];
    marked = life.to;
    const style = { left: placed({ from: life.to, to: life.to }, view).left };
    const ariaLabel = `${ENDS[life.end] ?? 'ended'}, ${clock(life.to)}`;
    const [className, symbol] = life.end === 'unknown' ? ['end wordless', '?'] : ['end exit', '×'];
    return element('b', { className, role: 'img', ariaLabel, style }, symbol);
  });
}
