// A colour for each class. Related classes have neighbouring hues, and only warnings are grey.

import { WARNING, requests, variants } from './data.js';

/** What a lane of requests stacks. */
export const FAILED = 'failed request';
export const SLOW = 'slow request';

/** @type {Record<string, string>} */
const COLOURS = {
  [FAILED]: '#e03131',
  [SLOW]: '#339af0',
  [WARNING]: '#a3adba',
  // Waiting.
  timeout: '#f59f00',
  handler_timeout: '#b07400',
  canceled: '#e3c766',
  // Reaching.
  unavailable: '#f76707',
  connection_refused: '#b5381c',
  connection_closed: '#ffa98a',
  dns: '#8c5a3c',
  // Identity.
  tls: '#9c36b5',
  unauthorized: '#7950f2',
  forbidden: '#cda4f5',
  admission_denied: '#5f3dc4',
  decryption: '#da77f2',
  // Storage.
  no_space: '#c2255c',
  slow_disk: '#f06595',
  disk_failure: '#8f1d47',
  corrupt: '#faa2c1',
  // Load and leadership.
  leader_lost: '#364fc7',
  throttled: '#0c8599',
  overloaded: '#3bc9db',
  exhausted: '#0b5f6e',
  // The rest.
  panic: '#a30f0f',
  internal: '#7d5a78',
  not_found: '#a9c95a',
  conflict: '#6c8f1e',
  stale_version: '#8fd9c0',
  other: '#8a7f4a',
};

/** The classes that the report has, in the order in which bars stack them. */
export const classes = [...new Set([...variants, ...requests].map((series) => series.class))]
  .filter(Boolean)
  .sort((a, b) => Number(a === WARNING) - Number(b === WARNING) || (a < b ? -1 : 1));

/** Other classes get hues that lie far apart. */
export function colour(/** @type {string} */ name) {
  return Object.hasOwn(COLOURS, name) ? COLOURS[name] : `hsl(${(classes.indexOf(name) * 137.5 + 80) % 360} 45% 55%)`;
}
