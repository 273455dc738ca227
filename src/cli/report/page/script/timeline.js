// The timeline: the incidents, and under each node a lane for its requests and one for each of its processes.

/** @import { Lane, Requests, Variant } from './data.js' */
/** @import { Child } from './dom.js' */
/** @import { View } from './address.js' */
/** @import { Counted, Total } from './counts.js' */
/** @import { Columns, Stacks } from './bars.js' */
import { data } from './data.js';
import { button, byId, element, fill, note, swatch } from './dom.js';
import { DAY, between, dateOf, number, placeOf, plural, roundDuration, shortNumber, timeOfDay } from './format.js';
import { FAILED, SLOW, colour } from './colours.js';
import { go } from './address.js';
import { NO_NODE, countText, groupBy, hasLane, ranked, sum } from './counts.js';
import { drawEnds, drawPhases, overlaps, phases, placed } from './lives.js';
import { titleOf } from './incidents.js';
import { columnsOf, drawBars, heights, periodOf, stack } from './bars.js';

/** @typedef {{lane: Lane, stacks: Stacks, total: Total}} Row */

const COLUMN_PIXELS = 4;
const TICK_PIXELS = 60;
const BAND_PIXELS = 18;
const MAX_NODES = 8;
const COMPONENT_ORDER = ['kube-apiserver', 'etcd', 'kube-controller-manager', 'kube-scheduler'];

/**
 * @param {string} className
 * @param {Child} label
 * @param {Child[]} marks
 */
function row(className, label, marks, count = '') {
  const track = element('div', { className: 'track' });
  fill(track, marks);
  const cells = [element('span', { className: 'label' }, label), track, element('span', { className: 'count' }, count)];
  return element('div', { className: `row ${className}` }, ...cells);
}

/** The width of the tracks, in pixels. */
function trackWidth() {
  const probe = row('', '', []);
  byId('chart').append(probe);
  const width = probe.children[1].clientWidth;
  probe.remove();
  return width;
}

/**
 * A band for each incident in the view, the worst on top. One that finds no room for its number goes without.
 * @param {View} view
 * @param {number} width
 * @param {Lane} [place] Only the incidents whose cause is on this lane's node.
 */
function bands(view, width, place) {
  const all = data.incidents.map((incident, at) => ({ ...incident, rank: at + 1 }));
  const visible = all
    .filter((own) => !own.is_chronic && overlaps(own, view) && ['', own.cluster].includes(view.cluster))
    .filter((own) => !place || (own.cluster === place.cluster && own.nodes.includes(place.node)))
    .sort((a, b) => Number(b.rank === view.incident) - Number(a.rank === view.incident));
  const pixel = (/** @type {number} */ time) => (Math.max(0, time - view.from) / (view.to - view.from)) * width;
  /** @type {number[][][]} The pixels that are taken on each line. */
  const lines = place ? [[]] : [[], []];
  const marks = visible.map((incident) => {
    const least = 4 + 8 * String(incident.rank).length;
    const left = Math.min(pixel(incident.from), width - least);
    const right = Math.max(pixel(incident.to), left + least);
    const line = lines.findIndex((taken) => taken.every(([from, to]) => to <= left || from >= right));
    lines[line]?.push([left, right]);
    const position = placed(incident, view);
    const style =
      line < 0
        ? position
        : { ...position, left: `min(${position.left}, 100% - ${least}px)`, top: `${line * BAND_PIXELS}px` };
    const className = `band ${incident.impact}${view.incident && view.incident !== incident.rank ? ' is-faded' : ''}`;
    const title = titleOf(incident.rank);
    const link = { className, title, href: `#incident=${incident.rank}`, tabIndex: -1, draggable: false, style };
    return element('a', link, line < 0 ? '' : String(incident.rank));
  });
  const height = `${lines.filter((taken) => taken.length > 0).length * BAND_PIXELS + 2}px`;
  return [element('div', { style: { height } }), ...marks.reverse()];
}

/**
 * @param {View} view
 * @param {number} width
 */
function ticks(view, width) {
  const { start, step, length } = columnsOf(view, width / TICK_PIXELS);
  const times = Array.from({ length }, (_, at) => start + at * step).filter((time) => time >= view.from);
  return times.map((time) => {
    const text = time % DAY === 0 ? dateOf(time).slice(-5) : timeOfDay(time).slice(0, step < 60_000 ? 8 : 5);
    const hasRoom = ((view.to - time) / (view.to - view.from)) * width > 7 * text.length;
    return { text: hasRoom ? text : '', style: { left: placed({ from: time, to: time }, view).left } };
  });
}

/** @param {Lane} lane */
function laneName(lane) {
  if (lane.is_requests) return 'requests';
  const file = lane.log.split(/[/:]/).filter(Boolean).at(-1);
  const name = lane.component || (file && file !== '-' ? file : 'input');
  const hasTwin = data.lanes.some(
    (other) =>
      other !== lane && !other.is_requests && placeOf(other) === placeOf(lane) && other.component === lane.component,
  );
  return hasTwin && lane.component && file ? `${name} (${file})` : name;
}

/**
 * What a lane has in the column under the pointer.
 * @param {Row} own
 * @param {Columns} columns
 * @param {number} time
 */
function describe({ lane, stacks }, columns, time) {
  const at = Math.min(columns.length - 1, Math.floor((time - columns.start) / columns.step));
  const counts = [...stacks].filter(([, byColumn]) => byColumn[at] > 0).sort((a, b) => b[1][at] - a[1][at]);
  const phase = phases(lane).find(({ from, to }) => from <= time && time < to);
  return [
    element('b', {}, `${placeOf(lane)} ${laneName(lane)}`),
    element('div', {}, between(periodOf(columns, at))),
    ...counts.map(([name, byColumn]) => element('div', {}, swatch(colour(name)), `${number(byColumn[at])} ${name}`)),
    phase ? note(phase.words) : '',
  ];
}

/**
 * @param {Row} own
 * @param {Columns} columns
 * @param {number} peak
 */
function drawLane(own, columns, peak) {
  const { lane, stacks, total } = own;
  const { view } = columns;
  const [, prefix, rest] = /^(kube-|)(.*)$/s.exec(laneName(lane)) ?? [];
  const label = element(
    'span',
    { title: lane.log || laneName(lane) },
    element('span', { className: 'prefix' }, prefix),
    rest,
  );
  const marks = [...drawPhases(lane, view), drawBars(stacks, columns, peak), ...drawEnds(lane, view)];
  const drawn = row('lane', label, marks, total.count > 0 ? countText(total, shortNumber) : '');
  drawn.dataset.lane = `${placeOf(lane)} ${laneName(lane)}`.trim();
  const track = /** @type {HTMLElement} */ (drawn.children[1]);
  track.onpointerleave = () => (byId('tip').hidden = true);
  track.onpointermove = (event) => {
    const box = track.getBoundingClientRect();
    const share = Math.max(0, (event.clientX - box.left) / box.width);
    const tip = byId('tip');
    fill(tip, describe(own, columns, view.from + share * (view.to - view.from)));
    tip.hidden = false;
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, document.documentElement.clientWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${event.clientY + 18}px`;
  };
  return drawn;
}

/**
 * The nodes to draw, by name. If there are too many, those at fault and those with most entries are drawn.
 * @param {Row[]} rows
 * @param {View} view
 */
function nodesOf(rows, view) {
  const position = (/** @type {Row} */ { lane }) =>
    lane.is_requests ? 0 : COMPONENT_ORDER.indexOf(lane.component) + 1 || 99;
  const nodes = [...groupBy(rows, (own) => placeOf(own.lane))].map(([name, own]) => {
    const { lane } = own[0];
    const incident = data.incidents[view.incident - 1];
    const isAtFault = incident?.cluster === lane.cluster && incident.nodes.includes(lane.node);
    const weight = isAtFault ? Number.MAX_VALUE : sum(own.map(({ total }) => total)).count;
    return { name, lane, weight, rows: own.sort((a, b) => position(a) - position(b)) };
  });
  const drawn = [...nodes].sort((a, b) => b.weight - a.weight).slice(0, MAX_NODES);
  return {
    drawn: drawn.sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true })),
    more: nodes.length - drawn.length,
  };
}

/**
 * @param {View} view
 * @param {Counted<Variant>[]} entries
 * @param {Counted<Requests>[]} calls
 */
function drawLegend(view, entries, calls) {
  const outcomes = ranked(calls, (series) => (series.has_failed ? FAILED : SLOW));
  const fixed = outcomes.map(({ key }) => element('span', {}, swatch(colour(key)), key));
  const choices = ranked(entries, (series) => series.class).map((group) => {
    const choose = () => go({ class: view.class === group.key ? '' : group.key });
    const choice = button(
      'link',
      choose,
      swatch(colour(group.key)),
      group.key,
      ' ',
      element('span', { className: 'count' }, countText(group)),
    );
    choice.ariaPressed = String(view.class === group.key);
    return choice;
  });
  fill(byId('legend'), [...fixed, ...choices]);
  for (const symbol of byId('symbols').querySelectorAll('.life, .end')) {
    const isDrawn = byId('chart').getElementsByClassName(symbol.className).length > 0;
    symbol.parentElement?.toggleAttribute('hidden', !isDrawn);
  }
}

/**
 * @param {View} view
 * @param {Counted<Variant>[]} entries
 * @param {Counted<Requests>[]} calls
 */
export function drawTimeline(view, entries, calls) {
  const width = trackWidth();
  const columns = columnsOf(view, width / COLUMN_PIXELS);
  const named = [
    ...entries.map((total) => ({ total, name: total.series.class, cells: total.series.cells })),
    ...calls.map((total) => ({ total, name: total.series.has_failed ? FAILED : SLOW, cells: total.series.cells })),
  ];
  const byLane = groupBy(named, ({ total }) => total.series.lane);
  const rows = data.lanes
    .filter((lane) => hasLane(lane, view))
    .map((lane) => {
      const own = byLane.get(lane) ?? [];
      return { lane, stacks: stack(own, columns), total: sum(own.map(({ total }) => total)) };
    });
  const { drawn, more } = nodesOf(rows, view);
  const peak = drawn
    .flatMap((node) => node.rows)
    .reduce((most, own) => Math.max(most, ...heights(own.stacks, columns)), 0);
  const marks = ticks(view, width);
  const incident = data.incidents[view.incident - 1];
  const isShaded = Boolean(incident) && !incident.is_chronic && overlaps(incident, view);
  const overlay = [
    ...marks.map(({ style }) => element('i', { className: 'gridline', style })),
    isShaded && element('i', { className: `shade ${incident.impact}`, style: placed(incident, view) }),
    element('i', { id: 'brush' }),
  ];
  const hasNames = drawn.some((node) => node.name !== '');
  fill(byId('chart'), [
    element('div', { id: 'overlay' }, ...overlay),
    row(
      'axis',
      'UTC',
      marks.map(({ text, style }) => element('span', { style }, text)),
    ),
    data.incidents.some((own) => !own.is_chronic) && row('bands', 'incidents', bands(view, width)),
    ...drawn.flatMap((node) => [
      hasNames && row('node', node.name || NO_NODE, bands(view, width, node.lane)),
      ...node.rows.map((own) => drawLane(own, columns, peak)),
    ]),
    more > 0 &&
      note(`Not drawn: ${plural(more, 'quieter node')}. The counts include them, and the list of nodes selects one.`),
    element('div', { id: 'tip', hidden: true }),
  ]);
  byId('scale').textContent =
    peak > 0
      ? `A bar is ${roundDuration(columns.step)}. The tallest counts ${number(peak)}, on a cube-root scale.`
      : '';
  drawLegend(view, entries, calls);
}
