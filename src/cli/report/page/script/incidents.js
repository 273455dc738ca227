// The incidents' cards, which the template has printed: opening one, and searching them.

/** @import { View } from './address.js' */
import { data } from './data.js';
import { button, byId, fill, heading, marked } from './dom.js';
import { plural } from './format.js';
import { currentView, openIncident } from './address.js';

const cards = [...document.getElementsByTagName('article')];
/** The search that the cards are marked for. */
let markedSearch = '';
/** The incident that was open when the page was last drawn. */
let drawnIncident = 0;

export const titleOf = (/** @type {number} */ rank) => cards[rank - 1].querySelector('h3')?.textContent;

/**
 * The lines that an incident quotes.
 * @param {number} rank
 */
export const quotedLines = (rank) =>
  [...cards[rank - 1].querySelectorAll('.evidence code')].map((line) => line.textContent);

export function setUpIncidents() {
  document.getElementById('to-timeline')?.addEventListener('click', () => byId('timeline').scrollIntoView());
  cards.forEach((card, at) => {
    card.onclick = (event) => {
      const isSelecting = getSelection()?.isCollapsed === false && card.contains(getSelection()?.anchorNode ?? null);
      if (isSelecting || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      openIncident(at + 1, currentView().search);
      reveal(card);
    };
  });
}

/**
 * @param {HTMLElement} card
 * @param {string} search
 */
function mark(card, search) {
  for (const old of card.querySelectorAll('mark')) old.replaceWith(old.textContent);
  card.normalize();
  if (search === '') return;
  for (const part of card.querySelectorAll('h3, h3 b, code, .advice, .place')) {
    for (const text of [...part.childNodes].filter((node) => node instanceof Text))
      text.replaceWith(marked(text.data, search));
  }
}

/** @param {View} view */
function searchCards(view) {
  const search = view.search.trim();
  if (search !== markedSearch) cards.forEach((card) => mark(card, search));
  markedSearch = search;
  const matches = cards.map((card, at) => {
    const hasWords = search === '' || card.querySelector('mark') !== null;
    return hasWords && (view.incident !== 0 || ['', data.incidents[at].cluster].includes(view.cluster));
  });
  cards.forEach((card, at) => card.classList.toggle('is-unmatched', !matches[at] && at + 1 !== view.incident));
  byId('incident-matches').hidden = matches.every(Boolean);
  byId('incident-matches').textContent =
    `Matching the search and the cluster, at any time: ${matches.filter(Boolean).length} of ${cards.length}.`;
}

/**
 * Brings the timeline into sight, and the card too if the cards are beside it.
 * @param {HTMLElement} card
 */
export function reveal(card) {
  const column = byId('incidents');
  const above = card.getBoundingClientRect().top - column.getBoundingClientRect().top;
  if (above < 0 || above + card.offsetHeight > column.clientHeight) column.scrollTop += above - 8;
  const { top, bottom } = byId('timeline').getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) byId('timeline').scrollIntoView();
}

/**
 * Returns the card of an incident that has just been opened.
 * @param {View} view
 */
export function drawIncidents(view) {
  if (cards.length === 0) return undefined;
  searchCards(view);
  cards.forEach((card, at) => card.classList.toggle('is-open', at + 1 === view.incident));
  const isNew = view.incident !== drawnIncident;
  drawnIncident = view.incident;
  byId('opened').hidden = view.incident === 0;
  byId('evidence').hidden = view.incident === 0;
  if (view.incident === 0) return undefined;

  const card = cards[view.incident - 1];
  const copy = (/** @type {string} */ selector) => card.querySelector(selector)?.cloneNode(true) ?? '';
  const close = button(
    '',
    () => {
      openIncident(0, view.search);
      card.scrollIntoView({ block: 'nearest' });
      card.querySelector('a')?.focus();
    },
    'Close',
  );
  byId('opened').className = data.incidents[view.incident - 1].impact;
  fill(byId('opened'), [copy('.rank'), copy('h3'), close]);
  const lines = plural(quotedLines(view.incident).length, 'line');
  fill(byId('evidence'), [heading('h2', 'Evidence', `${lines}, the decisive one first`), copy('.evidence')]);
  return isNew ? card : undefined;
}
