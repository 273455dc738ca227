// The slowest requests of the view, one by one, with their steps.

/** @import { Lane, Slow, Step } from './data.js' */
/** @import { View } from './address.js' */
import { slowest } from './data.js';
import { byId, element, fill, heading, item, list, marked, note, percent } from './dom.js';
import { clock, duration, number, placeOf } from './format.js';
import { isWhole, selects } from './counts.js';
import { timeSpent } from './requests.js';

/**
 * The parts of a request's time that no step covers, as pairs of milliseconds.
 * @param {Slow} request
 */
function gapsOf({ steps, latency_ms }) {
  const gaps = [];
  let covered = 0;
  for (const step of [...steps].sort((a, b) => a.start_ms - b.start_ms)) {
    gaps.push([covered, Math.min(step.start_ms, latency_ms)]);
    covered = Math.max(covered, step.end_ms);
  }
  return [...gaps, [covered, latency_ms]].filter(([from, to]) => from < to);
}

/**
 * @param {string} className
 * @param {Pick<Step, 'name' | 'depth'>} step
 * @param {number[][]} spans
 * @param {number} total
 */
function stepRow(className, { name, depth }, spans, total) {
  const share = (/** @type {number} */ ms) => Math.min(1, Math.max(0, ms / total));
  const bars = spans.map(([from, to]) =>
    element('i', { style: { left: percent(share(from)), width: percent(share(to) - share(from)) } }),
  );
  const took = element('span', { className: 'number' }, duration(spans.reduce((ms, [from, to]) => ms + to - from, 0)));
  const label = element('span', { style: { paddingLeft: `${Math.min(depth, 6) * 0.7}rem` } }, name);
  return element('div', { className: `step ${className}` }, label, element('div', {}, ...bars), took);
}

/**
 * @param {Slow} request
 * @param {string} search
 */
function requestDetails(request, search) {
  const { steps, latency_ms } = request;
  const rows = steps.map((step) => {
    const name = step.error ? `${step.name}: ${step.error}` : step.name;
    return stepRow(step.error ? 'failed' : '', { ...step, name }, [[step.start_ms, step.end_ms]], latency_ms);
  });
  const gaps = gapsOf(request);
  const names = [
    ['user agent', request.user_agent],
    ['address', request.client],
    ['audit id', request.audit_id],
  ];
  return [
    request.error !== '' && element('code', { className: 'failed' }, marked(request.error, search)),
    note(
      marked(
        names
          .filter(([, value]) => value)
          .map((pair) => pair.join(' '))
          .join(' · '),
        search,
      ),
    ),
    timeSpent(latency_ms, request.shares),
    ...rows,
    steps.length > 0 &&
      gaps.length > 0 &&
      stepRow('rest', { name: 'In none of these steps', depth: 0 }, gaps, latency_ms),
  ];
}

/**
 * @param {{request: Slow, lane: Lane}} slow
 * @param {string} search
 */
function requestRow({ request, lane }, search) {
  const about = [
    request.end !== 0 && clock(request.end),
    placeOf(lane),
    request.user || request.user_agent.split(' ')[0],
  ];
  const outcome = request.failed && element('b', { className: 'failed' }, ` failed ${request.error_class}`);
  const summary = [
    element('code', {}, marked(`${request.operation} ${request.object}`, search), outcome),
    element('small', {}, marked(about.filter(Boolean).join(' · '), search)),
  ];
  return item('request', duration(request.latency_ms), summary, () => requestDetails(request, search));
}

/**
 * @param {View} view
 * @param {number} slowCount All the slow requests in the view.
 */
export function drawSlowest(view, slowCount) {
  const isInTime = (/** @type {number} */ end) => isWhole(view) || (end >= view.from && end < view.to);
  const own = slowest.filter((slow) => isInTime(slow.request.end) && selects(slow, view));
  const isSample = own.length < slowCount;
  const detail = isSample
    ? `${number(own.length)} of this view's ${number(slowCount)} were kept with their details`
    : 'in this view, the slowest first';
  byId('slowest').hidden = own.length === 0;
  fill(byId('slowest'), [
    heading('h2', 'Slow requests, one by one', detail),
    list(own, 8, (slow) => requestRow(slow, view.search.trim())),
  ]);
}
