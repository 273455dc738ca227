// The view's four totals, and what they leave out or only estimate.

/** @import { Requests, Variant } from './data.js' */
/** @import { View } from './address.js' */
/** @import { Counted, Total } from './counts.js' */
import { OTHERS, WARNING, data, hasTimes, requests, variants } from './data.js';
import { byId, element, fill } from './dom.js';
import { number, plural } from './format.js';
import { countText, counted, isWhole, selects, sum } from './counts.js';
import { failedOf, slowOf } from './requests.js';

/**
 * @param {View} view
 * @param {Total} all
 */
function caveats(view, all) {
  const notes = [...data.notes];
  if (all.doubt > 0) {
    notes.push(
      `≈ marks an estimate, off by at most ${number(all.doubt)}: frequent entries were counted in steps that reach past the edge of this view.`,
    );
  }
  if (view.search.trim() !== '') {
    const merged = variants.filter((variant) => variant.example !== '' && !selects(variant, view));
    const unsearched = sum(counted(merged, { ...view, search: '' })).count;
    if (unsearched > 0)
      notes.push(
        `Another ${plural(unsearched, 'entry', 'entries')} had too many wordings to keep. Only the words that they share were searched.`,
      );
    if (data.requests.length > 0)
      notes.push('Requests are counted if the search matches their client, operation, class, dependency or node.');
  }
  const unnamed = sum(
    counted(
      requests.filter(({ client }) => client === OTHERS),
      { ...view, search: '', class: '' },
    ),
  ).count;
  if (unnamed > 0)
    notes.push(
      `${plural(unnamed, 'request')} of rare kinds are counted as ${OTHERS}. A search, a class and a named row can miss those.`,
    );
  const undated = variants.reduce((count, { cells }) => count + (cells[0].from === 0 ? cells[0].count : 0), 0);
  if (undated > 0 && hasTimes) {
    notes.push(
      `${plural(undated, 'entry has', 'entries have')} no time: not drawn, and ${isWhole(view) ? 'counted only without a zoom' : 'not counted in this view'}.`,
    );
  }
  return notes;
}

/**
 * @param {View} view
 * @param {Counted<Variant>[]} entries
 * @param {Counted<Requests>[]} calls
 */
export function drawTotals(view, entries, calls) {
  const warnings = sum(entries.filter(({ series }) => series.class === WARNING));
  const errors = sum(entries.filter(({ series }) => series.class !== WARNING));
  const scope = data.is_filtered ? 'in this view of the filtered logs' : 'in this view';
  const kind = view.search.trim() === '' ? '' : 'matching ';
  const atLeast = data.has_all_requests ? '' : '≥ ';
  const tile = (/** @type {string} */ id, /** @type {string} */ value, /** @type {string} */ name) =>
    element('p', {}, element('b', { id, className: 'count' }, value), element('small', {}, name));
  const countTile = (/** @type {string} */ id, /** @type {Total} */ total, /** @type {string} */ name, sign = '') =>
    tile(id, sign + countText(total), `${kind}${name}${total.count === 1 ? '' : 's'} ${scope}`);
  fill(byId('totals'), [
    countTile('failed-count', failedOf(calls), 'failed request', atLeast),
    data.has_latencies
      ? countTile('slow-count', slowOf(calls), 'slow request', atLeast)
      : tile('slow-count', '–', 'slow requests: no entry has a latency'),
    countTile('error-count', errors, 'error'),
    countTile('warning-count', warnings, 'warning'),
  ]);
  fill(
    byId('caveats'),
    caveats(view, sum([...entries, ...calls])).map((text) => element('li', {}, text)),
  );
}
