// The view's errors and warnings, one row for each message. In an incident, its own come before the usual ones.

/** @import { Incident, Period, Variant } from './data.js' */
/** @import { View } from './address.js' */
/** @import { Counted, Total } from './counts.js' */
import { SECOND, WARNING, data, variants, whole, wholeSeconds } from './data.js';
import { byId, element, fill, heading, item, list, marked, note, swatch } from './dom.js';
import { between, few, placeOf, plural } from './format.js';
import { colour } from './colours.js';
import { countIn, countText, groupBy, ranked, sum } from './counts.js';
import { quotedLines } from './incidents.js';

/** @typedef {Total & {key: string, parts: Counted<Variant>[]}} Message */

/** `wording.rs` splits at the same characters. */
const SEPARATORS = /([ "=,/:()[\]{}]+)/;
/** A message belongs to an incident if it is this many times as frequent in it as when no incident goes on. */
const MIN_RISE = 3;
/** Effects can lead or trail an incident's evidence by this long. */
const MARGIN = 5 * SECOND;

/** One message on all nodes. */
const messageKey = (/** @type {Variant} */ variant) =>
  [variant.fingerprint, variant.class, variant.lane.cluster, variant.lane.component, variant.is_audit].join('\n');
const variantsByMessage = groupBy(variants, messageKey);

/**
 * The first text, with `…` for each run of words that not all of the texts have.
 * @param {string[]} texts
 */
function sharedWords(texts) {
  const pieces = texts[0].split(SEPARATORS);
  let shared = pieces.filter((_, at) => at % 2 === 0);
  for (const text of texts.slice(1)) {
    const words = new Set(text.split(SEPARATORS));
    shared = shared.filter((word) => word === '' || words.has(word));
  }
  const kept = pieces.map((piece, at) => (at % 2 === 1 || shared.includes(piece) ? piece : '…'));
  return kept.join('').replace(/…([ "=,/:()[\]{}]+…)+/g, '…');
}

/**
 * Where and when some entries were logged.
 * @param {Message} message
 */
function origin({ parts, from, to }) {
  const places = few(parts.filter((part) => part.count > 0).map((part) => placeOf(part.series.lane)));
  return [places, from <= to ? between({ from, to }) : 'no time'].filter(Boolean).join(' · ');
}

/**
 * @param {Message} wording The entries with one text and one client.
 * @param {string} search
 */
function wordingRow(wording, search) {
  const { text, example, client } = wording.parts[0].series;
  const about = element('small', {}, client !== '' && marked(`${client} · `, search), origin(wording));
  const sample =
    example !== '' &&
    element('small', {}, 'The words at … differ. One entry, perhaps of another time: ', element('code', {}, example));
  const body = element('span', {}, about, element('code', {}, marked(text, search)), sample);
  return element('div', { className: 'variant' }, element('span', { className: 'count' }, countText(wording)), body);
}

/**
 * @param {Message} message
 * @param {string} search
 */
function messageRow(message, search) {
  const { series } = message.parts[0];
  const wordings = ranked(message.parts, (variant) => `${variant.client}\n${variant.text}`);
  const clients = new Set(wordings.map((wording) => wording.parts[0].series.client));
  const about = [
    series.is_audit ? 'audit log' : series.lane.component,
    origin(message),
    clients.size > 1 ? plural(clients.size, 'client') : [...clients][0],
    wordings.length > 1 ? plural(wordings.length, 'wording') : '',
  ];
  const texts = wordings.map((wording) => wording.parts[0].series.text);
  const text = series.fingerprint === '' ? 'Various messages that found no room of their own' : sharedWords(texts);
  const summary = [
    element(
      'small',
      {},
      swatch(colour(series.class)),
      element('b', {}, series.class),
      ['', ...about.filter(Boolean)].join(' · '),
    ),
    element('code', {}, marked(text, search)),
  ];
  return item('message', countText(message), summary, () => [
    list(wordings, 10, (wording) => wordingRow(wording, search)),
  ]);
}

/**
 * The periods in which no incident of the cluster went on.
 * @param {string} cluster
 */
function calmPeriods(cluster) {
  const incidents = data.incidents
    .filter((own) => !own.is_chronic && own.cluster === cluster)
    .sort((a, b) => a.from - b.from);
  /** @type {Period[]} */
  const periods = [];
  let from = whole.from;
  for (const incident of incidents) {
    const busy = wholeSeconds(incident.from - MARGIN, incident.to + MARGIN);
    periods.push({ from, to: busy.from });
    from = Math.max(from, busy.to);
  }
  return [...periods, { from, to: whole.to }].filter((period) => period.from < period.to);
}

/**
 * Whether a message is new in an incident, or more frequent in it than chance explains.
 * @param {Message} message
 * @param {Incident} incident
 * @param {Period[]} calm
 */
function hasRisen(message, incident, calm) {
  const countOf = (/** @type {Period} */ period) =>
    sum((variantsByMessage.get(message.key) ?? []).map(({ cells }) => countIn(cells, period))).count;
  const busy = wholeSeconds(incident.from - MARGIN, incident.to + MARGIN);
  const calmCount = calm.reduce((count, period) => count + countOf(period), 0);
  const calmTime = calm.reduce((time, period) => time + period.to - period.from, 0);
  const expected = (calmCount * (busy.to - busy.from)) / Math.max(calmTime, SECOND);
  return countOf(busy) > MIN_RISE * expected + 2 * Math.sqrt(expected);
}

/**
 * Which of an incident's lines is the first that is an entry of the message, or `Infinity`.
 * @param {Message} message
 * @param {string[]} lines
 */
function quotedAt({ parts }, lines) {
  const isOf = (/** @type {string} */ line, /** @type {Variant} */ { text, example, fingerprint }) =>
    example === ''
      ? line === text
      : fingerprint !== '' && sharedWords([text, line]) === sharedWords([text]) && /\w/.test(text);
  const at = lines.findIndex((line) => parts.some(({ series }) => isOf(line, series)));
  return at < 0 ? Infinity : at;
}

/**
 * The lists to show, each with its title.
 * @param {Message[]} messages
 * @param {View} view
 * @returns {[id: string, title: string, detail: string, messages: Message[]][]}
 */
function sections(messages, view) {
  const isWarning = (/** @type {Message} */ message) => Number(message.parts[0].series.class === WARNING);
  const sorted = messages.sort((a, b) => isWarning(a) - isWarning(b));
  if (view.incident === 0) return [['all', '', '', sorted]];
  const incident = data.incidents[view.incident - 1];
  const lines = quotedLines(view.incident);
  const calm = calmPeriods(incident.cluster);
  const quotes = new Map(sorted.map((message) => [message, quotedAt(message, lines)]));
  const position = (/** @type {Message} */ message) => Math.min(quotes.get(message) ?? Infinity, lines.length);
  const isOwn = (/** @type {Message} */ message) =>
    position(message) < lines.length || (!incident.is_chronic && hasRisen(message, incident, calm));
  const groups = groupBy(sorted, isOwn);
  const own = (groups.get(true) ?? []).sort((a, b) => position(a) - position(b));
  return [
    [
      'own',
      'With this incident',
      incident.is_chronic
        ? 'quoted in its evidence'
        : 'quoted in its evidence, new in its time, or much more frequent then',
      own,
    ],
    [
      'usual',
      'Others',
      incident.is_chronic ? '' : 'also logged without an incident, or only before or after this one',
      groups.get(false) ?? [],
    ],
  ];
}

/**
 * @param {View} view
 * @param {Counted<Variant>[]} entries
 */
export function drawMessages(view, entries) {
  const messages = ranked(entries, messageKey);
  const search = view.search.trim();
  const lists = sections(messages, view)
    .filter(([, , , own]) => own.length > 0)
    .map(([id, title, detail, own]) => {
      const rows = list(own, id === 'usual' ? 5 : 12, (message) => messageRow(message, search));
      return element('div', { id: `${id}-messages` }, title !== '' && heading('h3', title, detail), rows);
    });
  const title = heading('h2', 'Errors and warnings', `${plural(messages.length, 'message')} in this view`);
  fill(byId('messages'), [title, ...lists, messages.length === 0 && note('None.')]);
}
