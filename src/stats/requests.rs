//! The durations of slow requests.

use super::log_source::LogName;
use super::table::Table;
use crate::event::{Bottleneck, Event};
use crate::facts::{self, Source};

/// Each log that times requests, and the bottlenecks that it can show.
const LOGS: [(Source, LogName, &[Bottleneck]); 3] = {
    use Bottleneck::*;
    [
        (Source::Trace, LogName::Trace, &[Storage, Webhook, Response, Unknown, Encryption, Decoding]),
        (Source::RequestLog, LogName::Requests, &[Unknown]),
        (
            Source::Audit,
            LogName::Audit,
            &[Storage, Webhook, Response, Unknown, Decoding, Queue, Authentication, Authorization],
        ),
    ]
};
/// A request for a whole collection can take seconds on a healthy cluster.
const SCOPES: [&str; 2] = ["object", "collection"];

/// Durations, counted as Prometheus counts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Histogram {
    buckets: [u64; Self::BOUNDS.len() + 1],
    micros: u64,
}

impl Histogram {
    /// The buckets' upper bounds, in seconds.
    pub const BOUNDS: [f64; 6] = [1.0, 2.0, 5.0, 10.0, 30.0, 60.0];

    /// For each bound, how many took at most that long; and last, how many there were.
    pub fn buckets(&self) -> &[u64] {
        &self.buckets
    }

    /// How many there were.
    pub fn count(&self) -> u64 {
        self.buckets[Self::BOUNDS.len()]
    }

    /// Their sum.
    pub fn seconds(&self) -> f64 {
        self.micros as f64 / 1e6
    }

    fn observe(&mut self, ms: f64) {
        let first = Self::BOUNDS.partition_point(|bound| bound * 1e3 < ms);
        self.buckets[first..].iter_mut().for_each(|count| *count += 1);
        self.micros = self.micros.saturating_add((ms * 1e3).round() as u64);
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlowRequests {
    pub table: Table<Histogram, 3>,
}

/// In the order of the table, where each has a series for each scope.
fn logs_and_bottlenecks() -> impl Iterator<Item = (Source, LogName, Bottleneck)> {
    LOGS.into_iter().flat_map(|(source, log, parts)| parts.iter().map(move |part| (source, log, *part)))
}

impl Default for SlowRequests {
    fn default() -> Self {
        let labels =
            logs_and_bottlenecks().flat_map(|(_, log, part)| SCOPES.map(|scope| [log.name(), part.name(), scope]));
        Self { table: labels.collect() }
    }
}

impl SlowRequests {
    #[inline]
    pub fn count(&mut self, event: &Event) {
        let Some(request) = facts::request(event).filter(|request| request.is_slow()) else { return };
        let bottleneck = event.trace.and_then(|trace| trace.shares).unwrap_or_default().bottleneck;
        let is_collection = matches!(event.request.verb, "list" | "deletecollection" | "watch");
        if let Some(row) =
            logs_and_bottlenecks().position(|(source, _, part)| source == request.source && part == bottleneck)
        {
            self.table
                .at(row * SCOPES.len() + usize::from(is_collection))
                .observe(request.latency_ms.unwrap_or_default());
        }
    }
}
