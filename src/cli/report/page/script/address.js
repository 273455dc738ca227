// The view is kept in the address, so it survives a reload, can be shared, and Back undoes a step.

/** @import { Incident, Period } from './data.js' */
import { SECOND, data, whole, wholeSeconds } from './data.js';
import { isoTime } from './format.js';

export const FILTERS = /** @type {const} */ (['search', 'cluster', 'node', 'component', 'class']);

/**
 * `incident` counts from 1, and is 0 if none is open.
 * @typedef {Period & Record<typeof FILTERS[number], string> & {incident: number}} View
 */

/**
 * An incident's time, with some of what came before and after it.
 * @param {Incident | undefined} incident
 * @returns {Period}
 */
function around(incident) {
  if (!incident || incident.is_chronic || incident.from === 0) return whole;
  const margin = Math.max(10 * SECOND, (incident.to - incident.from) / 4);
  const { from, to } = wholeSeconds(incident.from - margin, incident.to + margin);
  return { from: Math.max(from, whole.from), to: Math.min(to, whole.to) };
}

/** What is missing from the address, or makes no sense, is the default. */
export function currentView() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const text = (/** @type {string} */ name) => parameters.get(name) ?? '';
  const time = (/** @type {string} */ name) => Math.floor(Date.parse(text(name)) / SECOND) * SECOND;
  const incident = data.incidents[Number(text('incident')) - 1];
  const from = Math.max(time('from'), whole.from);
  const to = Math.min(time('to'), whole.to);
  /** @type {View} */
  const view = {
    ...(from < to ? { from, to } : around(incident)),
    incident: incident ? Number(text('incident')) : 0,
    search: text('search'),
    cluster: parameters.get('cluster') ?? incident?.cluster ?? '',
    node: text('node'),
    component: text('component'),
    class: text('class'),
  };
  return view;
}

/** @param {View} view */
function addressOf(view) {
  const incident = data.incidents[view.incident - 1];
  const usual = around(incident);
  const parts = incident ? [`incident=${view.incident}`] : [];
  if (view.from !== usual.from || view.to !== usual.to)
    parts.push(`from=${isoTime(view.from)}`, `to=${isoTime(view.to)}`);
  for (const name of FILTERS) {
    const preset = name === 'cluster' ? (incident?.cluster ?? '') : '';
    if (view[name] !== preset) parts.push(String(new URLSearchParams({ [name]: view[name] })));
  }
  return parts.length > 0 ? `#${parts.join('&')}` : '';
}

/**
 * Changes the view. The page draws it on `popstate`, as it does after Back.
 * @param {Partial<View>} changes
 * @param {boolean} replaces It amends the last step, and is no step of its own.
 */
export function go(changes, replaces = false) {
  const address = addressOf({ ...currentView(), ...changes });
  if (address === location.hash) return;
  history[replaces ? 'replaceState' : 'pushState'](null, '', location.href.split('#')[0] + address);
  dispatchEvent(new PopStateEvent('popstate'));
}

/**
 * Opens an incident, or with 0 closes it.
 * @param {number} rank
 * @param {string} search
 */
export function openIncident(rank, search) {
  const incident = data.incidents[rank - 1];
  go({
    ...around(incident),
    incident: rank,
    search,
    cluster: incident?.cluster ?? '',
    node: '',
    component: '',
    class: '',
  });
}
