// The report's data, as `data.rs` writes it, with its texts and its cells unpacked. Times are Unix milliseconds.

/**
 * @typedef {{from: number, to: number, started: boolean, ready: number | null, end: string, alive: number}} Life
 * @typedef {{cluster: string, node: string, component: string, log: string, is_requests: boolean, lives: Life[]}} Lane
 * @typedef {{from: number, to: number, impact: string, is_chronic: boolean, cluster: string, nodes: string[]}} Incident
 * @typedef {{from: number, to: number}} Period It does not include its end.
 * @typedef {{name: string, depth: number, start_ms: number, end_ms: number, error: string}} Step
 * @typedef {'operation' | 'object' | 'error_class' | 'error' | 'user' | 'user_agent' | 'client' | 'audit_id'} SlowText
 * @typedef {{end: number, latency_ms: number, failed: boolean, shares: number[], steps: Step[]} & Record<SlowText, string>} Slow
 */

/**
 * Entries between two seconds. `from` is 0 if they have no time.
 * @typedef {{from: number, to: number, count: number, sums: number[]}} Cell
 */

/**
 * What can be filtered and counted. `words` is what a search looks in.
 * @typedef {{lane: Lane, class: string, words: string, cells: Cell[]}} Series
 * @typedef {Series & {fingerprint: string, is_audit: boolean, client: string, text: string, example: string}} Variant
 * @typedef {Series & {operation: string, client: string, dependency: string, is_slow: boolean, has_failed: boolean}} Requests
 */

/**
 * A series as it is stored: each text and its lane by their numbers, and its cells as one list.
 * @template T
 * @typedef {{[K in keyof T]: K extends 'cells' ? number[] : T[K] extends boolean ? boolean : number}} Packed
 */

/**
 * @type {{
 *   first: number | null, last: number | null, is_filtered: boolean, has_latencies: boolean, has_all_requests: boolean,
 *   notes: string[], incidents: Incident[], lanes: Lane[], texts: string[],
 *   variants: Packed<Variant>[], requests: Packed<Requests>[], slowest: (Slow & {lane: number})[],
 * }}
 */
export const data = JSON.parse(document.getElementById('data')?.textContent ?? '');

export const SECOND = 1000;
/** The class of entries that have none. */
export const WARNING = 'warning';
/** The client of requests that found no room under their own. */
export const OTHERS = '(others)';

/**
 * @param {number[]} numbers
 * @param {number} sums How many sums each cell has.
 */
function unpack(numbers, sums) {
  /** @type {Cell[]} */
  const cells = [];
  let from = 0;
  for (let at = 0; at < numbers.length; at += 3 + sums) {
    from += numbers[at] * SECOND;
    const to = from + numbers[at + 1] * SECOND;
    cells.push({ from, to, count: numbers[at + 2], sums: numbers.slice(at + 3, at + 3 + sums) });
  }
  return cells;
}

/**
 * No phrase can match across two of the texts.
 * @param {Lane} lane
 * @param {string[]} texts
 */
const searchable = (lane, ...texts) => [lane.cluster, lane.node, lane.component, ...texts].join('\n').toLowerCase();

/** @type {Variant[]} */
export const variants = data.variants.map((packed) => {
  const lane = data.lanes[packed.lane];
  const name = data.texts[packed.class] || WARNING;
  const client = data.texts[packed.client];
  const text = data.texts[packed.text];
  return {
    lane,
    class: name,
    client,
    text,
    example: data.texts[packed.example],
    fingerprint: data.texts[packed.fingerprint],
    is_audit: packed.is_audit,
    words: searchable(lane, name, client, text),
    cells: unpack(packed.cells, 0),
  };
});

/** @type {Requests[]} */
export const requests = data.requests.map((packed) => {
  const lane = data.lanes[packed.lane];
  const name = data.texts[packed.class];
  const operation = data.texts[packed.operation];
  const client = data.texts[packed.client];
  const dependency = data.texts[packed.dependency];
  return {
    lane,
    class: name,
    operation,
    client,
    dependency,
    is_slow: packed.is_slow,
    has_failed: packed.has_failed,
    words: searchable(lane, name, operation, client, dependency),
    cells: unpack(packed.cells, packed.is_slow ? 4 : 0),
  };
});

export const slowest = data.slowest.map((request) => {
  const lane = data.lanes[request.lane];
  const { operation, object, error_class, error, user, user_agent, client, audit_id } = request;
  const steps = request.steps.flatMap((step) => [step.name, step.error]);
  const words = searchable(lane, operation, object, error_class, error, user, user_agent, client, audit_id, ...steps);
  return { request, lane, class: error_class, words };
});

/**
 * The whole seconds that include both times.
 * @param {number} from
 * @param {number} to
 * @returns {Period}
 */
export const wholeSeconds = (from, to) => ({
  from: Math.floor(from / SECOND) * SECOND,
  to: (Math.floor(to / SECOND) + 1) * SECOND,
});

/** From the first to the last of all that has a time. */
function extent() {
  const cells = [...variants, ...requests].flatMap((series) => series.cells);
  const times = [...cells, ...data.incidents].flatMap((item) => [item.from, item.to]);
  const known = [data.first ?? 0, data.last ?? 0, ...times].filter((time) => time !== 0);
  if (known.length === 0) return wholeSeconds(0, 0);
  return wholeSeconds(
    known.reduce((a, b) => Math.min(a, b)),
    known.reduce((a, b) => Math.max(a, b)),
  );
}

export const whole = extent();
export const hasTimes = whole.from !== 0;
