//! Slow and failed requests. Several entries and logs can tell of one, and it counts once.

use super::table::Names;
use crate::cli::report::seen::Seen;
use foldhash::HashMap;
use klog_filter::Event;
use klog_filter::facts::{self, RequestFact, SLOW_MS, STALL_MS, Source, Span};
use std::cmp::Reverse;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The most entries that are kept. Past it, those that neither failed nor stalled are evicted, and then the oldest.
const MAX_ENTRIES: usize = 200_000;
/// How far apart the entries of one request can be if they share its id, its path, or nothing.
const SAME_ID_MS: i64 = 60_000;
const SAME_PATH_MS: i64 = 250;
const ANONYMOUS_MS: i64 = 1000;

/// What tells one request from another: hashes of its id and its path, or 0 for what is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity {
    id: u64,
    path: u64,
}

impl Identity {
    /// The hashes depend on the cluster, so that no request of one is taken for another's.
    pub fn of(event: &Event) -> Self {
        let cluster = xxh3_64(event.cluster.as_bytes());
        let hash = |text: &str| if text.is_empty() { 0 } else { xxh3_64_with_seed(text.as_bytes(), cluster) };
        Self { id: hash(event.audit_id), path: hash(event.url.split('?').next().unwrap_or_default()) }
    }

    /// Whether two entries of different kinds, this far apart, tell of one request.
    pub fn is_same(self, other: Self, apart_ms: i64) -> bool {
        match (self.id, other.id) {
            (0, _) | (_, 0) => self.path != 0 && self.path == other.path && apart_ms <= SAME_PATH_MS,
            (own, other) => own == other && apart_ms <= SAME_ID_MS,
        }
    }
}

/// A request, or what one entry says of it. Its numbers stand for names.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub end: i64,
    /// 0 if it is not known.
    pub latency: f64,
    /// Storage, webhooks, response.
    pub shares: [f64; 3],
    pub identity: Identity,
    pub cluster: u16,
    pub node: u16,
    pub operation: u16,
    pub client: u16,
    /// The class and the dependency.
    pub labels: (u16, u16),
    pub has_failed: bool,
    source: Source,
    /// A bit for each source that has told of it.
    sources: u8,
    /// Orders entries that are otherwise alike, whichever was read first.
    tiebreak: u32,
}

impl Request {
    pub fn is_slow(&self) -> bool {
        self.latency >= SLOW_MS
    }

    pub fn span(&self) -> Span {
        Span::before(self.end, self.latency)
    }

    fn order(&self) -> (i64, Source, Identity, u64, u32) {
        (self.end, self.source, self.identity, self.latency.to_bits(), self.tiebreak)
    }

    /// A trace says most about the time, and the audit log about the client and the outcome.
    fn merge(&mut self, other: &Self) {
        if other.latency > 0.0 && (self.latency == 0.0 || other.source == Source::Trace) {
            self.end = other.end;
            self.latency = other.latency;
            self.shares = other.shares;
            self.operation = other.operation;
        }
        if self.client == 0 || other.source == Source::Audit && other.client != 0 {
            self.client = other.client;
        }
        if other.has_failed && (!self.has_failed || self.labels.1 == 0 && other.labels.1 != 0) {
            self.labels = other.labels;
        }
        if self.node == 0 {
            self.node = other.node;
        }
        if self.identity.id == 0 {
            self.identity.id = other.identity.id;
        }
        self.has_failed |= other.has_failed;
        self.sources |= other.sources;
    }
}

/// How many slow and failed requests found no room.
#[derive(Clone, Copy, Default)]
pub struct LeftOut {
    pub slow: u64,
    pub failed: u64,
}

impl LeftOut {
    fn add(&mut self, request: &Request, count: u64) {
        self.slow += u64::from(request.is_slow()) * count;
        self.failed += u64::from(request.has_failed) * count;
    }
}

#[derive(Default)]
pub struct Requests {
    entries: Vec<Request>,
    /// By cluster and source.
    left_out: HashMap<(u16, Source), LeftOut>,
    pub clusters: Names,
    pub nodes: Names,
    pub operations: Names,
    pub clients: Names,
}

impl Requests {
    /// Returns the number of the entry's operation, or 0 if it names none.
    pub fn add(&mut self, seen: &Seen, fact: RequestFact, labels: (u16, u16)) -> u16 {
        let event = seen.event;
        let is_anonymous = fact.source == Source::Anonymous;
        let operation = if is_anonymous { 0 } else { self.operations.number(&facts::operation(event)) };
        let Some(span) = seen.span.filter(|_| fact.has_failed || fact.is_slow()) else { return operation };
        let shares = event.trace.and_then(|trace| trace.shares).unwrap_or_default();
        let seed = xxh3_64_with_seed(event.node.as_bytes(), event.fingerprint.unwrap_or(0));
        let request = Request {
            end: span.from,
            latency: fact.latency_ms.unwrap_or(0.0),
            shares: [shares.storage_ms, shares.webhook_ms, shares.response_ms],
            identity: if is_anonymous { Identity::default() } else { Identity::of(event) },
            cluster: self.clusters.number(event.cluster),
            node: self.nodes.number(event.node),
            operation,
            client: self.clients.number(facts::client(event)),
            labels,
            has_failed: fact.has_failed,
            source: fact.source,
            sources: 1 << fact.source as u8,
            tiebreak: xxh3_64_with_seed(facts::client(event).as_bytes(), seed) as u32,
        };
        // Collapsed entries are taken to have been spread evenly over their time.
        let kept = fact.count.min(MAX_ENTRIES as u64 / 8);
        self.left_out.entry((request.cluster, fact.source)).or_default().add(&request, fact.count - kept);
        for number in 0..kept as i64 {
            self.entries
                .push(Request { end: span.from + span.length() / (kept as i64 - 1).max(1) * number, ..request });
            if self.entries.len() >= MAX_ENTRIES + MAX_ENTRIES / 4 {
                self.evict();
            }
        }
        operation
    }

    fn evict(&mut self) {
        if self.entries.len() > MAX_ENTRIES {
            let worth = |entry: &Request| Reverse((entry.has_failed || entry.latency >= STALL_MS, entry.order()));
            self.entries.select_nth_unstable_by_key(MAX_ENTRIES, worth);
            for entry in self.entries.drain(MAX_ENTRIES..) {
                self.left_out.entry((entry.cluster, entry.source)).or_default().add(&entry, 1);
            }
        }
    }

    /// Each request once, in the order of their ends, and how many at least are not among those.
    pub fn take_merged(&mut self) -> (Vec<Request>, LeftOut) {
        self.evict();
        let mut entries = std::mem::take(&mut self.entries);
        entries.sort_unstable_by_key(|entry| (self.clusters.name(entry.cluster), entry.order()));
        let mut requests = Vec::with_capacity(entries.len());
        entries.chunk_by(|a, b| a.cluster == b.cluster).for_each(|own| merge(own, &mut requests));
        drop(entries);
        requests.sort_unstable_by_key(Request::order);
        let mut by_cluster = HashMap::<u16, LeftOut>::default();
        for ((cluster, _), own) in &self.left_out {
            let most = by_cluster.entry(*cluster).or_default();
            *most = LeftOut { slow: most.slow.max(own.slow), failed: most.failed.max(own.failed) };
        }
        let slow = by_cluster.values().map(|own| own.slow).sum();
        (requests, LeftOut { slow, failed: by_cluster.values().map(|own| own.failed).sum() })
    }
}

/// Appends the requests that one cluster's entries tell of. The entries are in the order of their ends.
fn merge(entries: &[Request], requests: &mut Vec<Request>) {
    let first = requests.len();
    let mut latest = HashMap::<u64, u32>::default();
    for entry in entries.iter().filter(|entry| entry.source != Source::Anonymous) {
        let Identity { id, path } = entry.identity;
        let is_same = |at: &usize| {
            let request = &requests[*at];
            request.sources & entry.sources == 0 && request.identity.is_same(entry.identity, entry.end - request.end)
        };
        // Requests for one path can end together, so the last few are tried as well as the last for that path.
        let recent = (first..requests.len()).rev().take(16);
        let known =
            [id, path].into_iter().filter_map(|key| Some(*latest.get(&key)? as usize)).chain(recent).find(is_same);
        match known {
            Some(at) => requests[at].merge(entry),
            None => requests.push(*entry),
        }
        latest.insert(if id == 0 { path } else { id }, known.unwrap_or(requests.len() - 1) as u32);
    }
    requests[first..].sort_unstable_by_key(Request::order);
    // An error that names no request is taken for a failed one that ended at about the same time, while there is one.
    let named = requests.len();
    let mut next = first;
    for entry in entries.iter().filter(|entry| entry.source == Source::Anonymous) {
        while next < named && (!requests[next].has_failed || requests[next].end < entry.end - ANONYMOUS_MS) {
            next += 1;
        }
        if next < named && requests[next].end <= entry.end + ANONYMOUS_MS {
            next += 1;
        } else {
            requests.push(*entry);
        }
    }
}
