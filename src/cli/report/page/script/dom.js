// Makes elements. Log text only ever becomes text nodes.

/** @typedef {Node | string | false} Child `false` is left out. */

export const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
export const percent = (/** @type {number} */ share) => `${100 * share}%`;

/**
 * @param {Element | DocumentFragment} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) {
    if (child !== false) fragment.append(child);
  }
  parent.replaceChildren(fragment);
}

/**
 * @param {string} tag
 * @param {Record<string, unknown>} properties
 * @param {Child[]} children
 */
export function element(tag, properties, ...children) {
  const { style, ...others } = properties;
  const made = Object.assign(document.createElement(tag), others);
  Object.assign(made.style, style);
  fill(made, children);
  return made;
}

/**
 * @param {string} className
 * @param {() => void} onclick
 * @param {Child[]} children
 */
export const button = (className, onclick, ...children) =>
  element('button', { type: 'button', className, onclick }, ...children);
export const note = (/** @type {Child[]} */ ...children) => element('p', { className: 'note' }, ...children);
export const swatch = (/** @type {string} */ background) =>
  element('span', { className: 'swatch', style: { background } });

/**
 * @param {string} tag
 * @param {string} title
 * @param {string} detail
 */
export const heading = (tag, title, detail) => element(tag, {}, title, ' ', element('small', {}, detail));

/**
 * The text, with each match of the search marked.
 * @param {string} text
 * @param {string} search
 */
export function marked(text, search) {
  const fragment = document.createDocumentFragment();
  const pattern = new RegExp(`(${search.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')})`, 'i');
  const parts = search ? text.split(pattern) : [text];
  fill(
    fragment,
    parts.map((part, at) => (at % 2 ? element('mark', {}, part) : part)),
  );
  return fragment;
}

/**
 * Appends the first rows of a list, and returns a line that says how many are left and shows more.
 * @template T
 * @param {HTMLElement} parent
 * @param {T[]} items
 * @param {number} first How many are shown at first.
 * @param {(item: T) => HTMLElement} row
 */
export function paged(parent, items, first, row) {
  const footer = note();
  let shown = 0;
  const show = (/** @type {number} */ more) => {
    parent.append(...items.slice(shown, shown + more).map(row));
    shown = Math.min(items.length, shown + more);
    position.textContent = `${shown} of ${items.length} rows. `;
    footer.hidden = shown === items.length;
  };
  const position = element('span', {});
  footer.append(
    position,
    button('more', () => show(50), 'Show more'),
  );
  show(first);
  return footer;
}

/**
 * A list of rows that says so if it is cut.
 * @template T
 * @param {T[]} items
 * @param {number} first
 * @param {(item: T) => HTMLElement} row
 */
export function list(items, first, row) {
  const rows = element('div', {});
  return element('div', {}, rows, paged(rows, items, first, row));
}

/**
 * A row that opens. Its content is made when it first does.
 * @param {string} className
 * @param {string} count
 * @param {Child[]} summary
 * @param {() => Child[]} content
 */
export function item(className, count, summary, content) {
  const number = element('span', { className: 'count' }, count);
  const row = element(
    'details',
    { className: `item ${className}` },
    element('summary', {}, number, element('span', {}, ...summary)),
  );
  row.addEventListener('toggle', () => row.append(element('div', {}, ...content())), { once: true });
  return row;
}
