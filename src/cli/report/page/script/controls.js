// The search, the lists and zooming, by mouse, touch and keyboard. Each only changes the address.

/** @import { View } from './address.js' */
import { SECOND, data, whole } from './data.js';
import { byId, element, percent } from './dom.js';
import { between, dateOf, roundDuration, timeOfDay } from './format.js';
import { classes } from './colours.js';
import { FILTERS, currentView, go, openIncident } from './address.js';
import { NO_NODE, isWhole } from './counts.js';

const MIN_VIEW = 5 * SECOND;
/** A shorter drag is a click. */
const MIN_DRAG_PIXELS = 6;

const field = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * Shows a period, moved into the report's time and rounded to seconds.
 * @param {number} middle
 * @param {number} length
 */
function zoomTo(middle, length) {
  const round = (/** @type {number} */ ms) => Math.round(ms / SECOND) * SECOND;
  const span = Math.min(Math.max(round(length), MIN_VIEW), whole.to - whole.from);
  const from = Math.min(Math.max(round(middle - span / 2), whole.from), whole.to - span);
  go({ from, to: from + span });
}

/**
 * Returns whether the key is one that zooms or moves.
 * @param {string} key
 */
function zoomBy(key) {
  /** @type {Record<string, [shift: number, factor: number]>} */
  const moves = {
    '+': [0, 0.5],
    '=': [0, 0.5],
    '-': [0, 2],
    ArrowLeft: [-0.25, 1],
    ArrowRight: [0.25, 1],
    0: [0, Infinity],
  };
  if (!Object.hasOwn(moves, key)) return false;
  const [shift, factor] = moves[key];
  const { from, to } = currentView();
  zoomTo((from + to) / 2 + shift * (to - from), factor * (to - from));
  return true;
}

/** @param {PointerEvent} down */
function drag(down) {
  if (down.button !== 0 || !(down.target instanceof Element) || !down.target.closest('.track')) return;
  const box = byId('overlay').getBoundingClientRect();
  const shareOf = (/** @type {PointerEvent} */ event) =>
    Math.min(1, Math.max(0, (event.clientX - box.left) / box.width));
  const dragging = new AbortController();
  const { signal } = dragging;
  const stop = () => {
    dragging.abort();
    byId('brush').style.width = '0';
  };
  addEventListener(
    'pointermove',
    (move) => {
      byId('brush').style.left = percent(Math.min(shareOf(down), shareOf(move)));
      byId('brush').style.width = percent(Math.abs(shareOf(down) - shareOf(move)));
    },
    { signal },
  );
  addEventListener('pointercancel', stop, { signal });
  addEventListener(
    'pointerup',
    (up) => {
      stop();
      if (Math.abs(up.clientX - down.clientX) < MIN_DRAG_PIXELS) return;
      const { from, to } = currentView();
      zoomTo(
        from + ((shareOf(down) + shareOf(up)) / 2) * (to - from),
        Math.abs(shareOf(down) - shareOf(up)) * (to - from),
      );
    },
    { signal },
  );
}

function setUpSearch() {
  const search = field('search');
  // One search is one step for Back, however many keys it took.
  let typedAt = '';
  search.oninput = () => {
    go({ search: search.value }, search.value !== '' && typedAt !== '' && typedAt === location.hash);
    typedAt = search.value === '' ? '' : location.hash;
  };
  search.onchange = () => (typedAt = '');
  byId('filters').onsubmit = (event) => event.preventDefault();
  addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === search || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    search.focus();
    search.select();
  });
}

export function setUpControls() {
  const choices = {
    cluster: data.lanes.map((lane) => lane.cluster),
    node: data.lanes.map((lane) => lane.node || NO_NODE),
    component: data.lanes.map((lane) => lane.component),
    class: classes,
  };
  for (const [name, all] of Object.entries(choices)) {
    const values = [...new Set(all)].sort();
    for (const value of values.filter(Boolean)) field(name).append(element('option', { value }, value));
    field(name).hidden = values.length < 2;
    field(name).onchange = () => go({ [name]: field(name).value });
  }
  setUpSearch();
  byId('reset').onclick = () => openIncident(0, '');
  for (const control of byId('zoom').querySelectorAll('[data-key]')) {
    control.addEventListener('click', () => zoomBy(control.getAttribute('data-key') ?? ''));
  }
  byId('chart').onpointerdown = drag;
  byId('chart').onkeydown = (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey && zoomBy(event.key)) event.preventDefault();
  };
}

/** @param {View} view */
export function drawControls(view) {
  for (const name of FILTERS) {
    if (field(name).value !== view[name]) field(name).value = view[name];
  }
  const filters = FILTERS.filter((name) => view[name] !== '').map((name) => `${name} “${view[name]}”`);
  field('reset').disabled = filters.length === 0 && view.incident === 0 && isWhole(view);
  byId('scope').textContent = filters.length > 0 ? `Only ${filters.join(', ')}.` : '';
  const length = element('small', {}, roundDuration(view.to - view.from));
  byId('range').replaceChildren(`${between(view, `${dateOf(view.from)} ${timeOfDay(view.from)}`)} UTC `, length);
}
