// The view's slow and failed requests: who made them, for what, and where their time went.

/** @import { Requests } from './data.js' */
/** @import { View } from './address.js' */
/** @import { Counted, Total } from './counts.js' */
import { data } from './data.js';
import { button, byId, element, fill, heading, marked, note, paged, percent, swatch } from './dom.js';
import { duration, few } from './format.js';
import { go } from './address.js';
import { countText, ranked, sum } from './counts.js';

const PARTS = [
  ['storage', '#d6336c'],
  ['webhooks', '#7950f2'],
  ['response', '#0ca678'],
  ['not accounted for', '#a3adba'],
];

export const slowOf = (/** @type {Counted<Requests>[]} */ calls) => sum(calls.filter(({ series }) => series.is_slow));
export const failedOf = (/** @type {Counted<Requests>[]} */ calls) =>
  sum(calls.filter(({ series }) => series.has_failed));

/**
 * A bar of the parts of some time. With the part that no log accounts for, they add up to all of it.
 * @param {number} total
 * @param {number[]} shares The milliseconds in storage, in webhooks and in the response.
 */
export function timeSpent(total, shares) {
  const rest = Math.max(0, total - shares.reduce((a, b) => a + b));
  const parts = [...shares, rest]
    .map((ms, at) => ({ ms, name: PARTS[at][0], background: PARTS[at][1] }))
    .filter(({ ms }) => ms > 0);
  const bars = parts.map(({ ms, background }) => element('i', { style: { background, width: percent(ms / total) } }));
  const labels = parts.map(({ ms, name, background }) =>
    element('span', {}, swatch(background), `${name} ${duration(ms)} (${Math.round((100 * ms) / total)}%)`),
  );
  return element(
    'div',
    {},
    element('div', { className: 'split' }, ...bars),
    element('p', { className: 'parts' }, ...labels),
  );
}

/** @param {Total} slow */
function whereTimeWent(slow) {
  const [total, ...shares] = slow.sums;
  const detail = `${slow.doubt > 0 ? 'about ' : ''}${duration(total)} in this view's slow requests`;
  const isUnknown = shares.every((ms) => ms === 0);
  const body = isUnknown
    ? note("These logs do not show it. kube-apiserver's traces do, from -v=2.")
    : timeSpent(total, shares);
  return element('div', { id: 'time-spent' }, heading('h3', 'Where the time went', detail), body);
}

/**
 * A table of requests by one of their names. A click on a name searches for it.
 * @param {'client' | 'operation'} key
 * @param {Counted<Requests>[]} calls
 * @param {string} search
 */
function requestTable(key, calls, search) {
  const cell = (/** @type {string} */ tag, /** @type {string} */ text) => element(tag, { className: 'number' }, text);
  const head = element(
    'tr',
    {},
    element('th', {}, key),
    cell('th', 'failed'),
    cell('th', 'slow'),
    cell('th', 'waited'),
  );
  const body = element('tbody', {});
  const footer = paged(
    body,
    ranked(calls, (series) => series[key]),
    8,
    (group) => {
      const slow = slowOf(group.parts);
      const reasons = few(
        group.parts.filter(({ series, count }) => series.has_failed && count > 0).map(({ series }) => series.class),
      );
      const name =
        group.key === '' ? '(not logged)' : button('link', () => go({ search: group.key }), marked(group.key, search));
      const counts = [countText(failedOf(group.parts)), countText(slow), slow.count > 0 ? duration(slow.sums[0]) : ''];
      const label = element('td', {}, name, ' ', key === 'operation' && element('small', {}, reasons));
      return element('tr', {}, label, ...counts.map((text) => cell('td', text)));
    },
  );
  return element('div', { id: `by-${key}` }, element('table', {}, element('thead', {}, head), body), footer);
}

/**
 * @param {View} view
 * @param {Counted<Requests>[]} calls
 */
export function drawRequests(view, calls) {
  const slow = slowOf(calls);
  const search = view.search.trim();
  const hasAny = sum(calls).count > 0;
  byId('requests').hidden = data.requests.length === 0;
  fill(byId('requests'), [
    heading('h2', 'Slow and failed requests', 'that ended in this view, each counted once'),
    hasAny
      ? element(
          'div',
          { className: 'columns' },
          requestTable('client', calls, search),
          requestTable('operation', calls, search),
        )
      : note('None.'),
    slow.count > 0 && whereTimeWent(slow),
  ]);
}
