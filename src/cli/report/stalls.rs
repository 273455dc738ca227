//! Stretches of time in which some request of a second or more was always waiting, and where their time went.

use super::tally::Tally;
use super::tally::requests::Request;
use klog_filter::facts::{Millis, STALL_MS, Span};
use klog_filter::incident::group_by_time;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

const MAX_STALLS: usize = 1000;
const MAX_FAILED: usize = 20;

#[derive(Serialize)]
pub struct Stall {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cluster: String,
    pub from: Millis,
    pub to: Millis,
    pub requests: usize,
    pub max_ms: f64,
    /// `storage`, `webhook`, `response` or `unknown`.
    pub cause: &'static str,
    pub time_spent: TimeSpent,
    pub failed: Vec<Failed>,
}

#[derive(Serialize)]
pub struct Failed {
    pub operation: String,
    pub error_class: String,
    pub dependency: String,
    pub requests: u64,
}

#[derive(Serialize)]
pub struct TimeSpent {
    pub storage_ms: f64,
    pub webhook_ms: f64,
    pub response_ms: f64,
    pub unexplained_ms: f64,
}

/// The worst stalls in the order of time, and how many more there were.
pub fn find(requests: &[Request], tally: &Tally) -> (Vec<Stall>, usize) {
    let mut by_cluster = BTreeMap::<_, Vec<_>>::new();
    for request in requests.iter().filter(|request| request.latency >= STALL_MS) {
        by_cluster.entry(tally.requests.clusters.name(request.cluster)).or_default().push(request);
    }
    let runs = by_cluster.into_values().flat_map(|own| group_by_time(own, STALL_MS as i64, |request| request.span()));
    let mut runs: Vec<_> = runs.collect();
    let left_out = runs.len().saturating_sub(MAX_STALLS);
    runs.sort_by_cached_key(|(_, run)| Reverse(run.iter().map(|request| request.latency).sum::<f64>() as u64));
    runs.truncate(MAX_STALLS);
    runs.sort_by_key(|(span, _)| *span);
    (runs.iter().map(|(span, run)| stall(*span, run, tally)).collect(), left_out)
}

fn stall(span: Span, run: &[&Request], tally: &Tally) -> Stall {
    let time_spent = TimeSpent::of(run.iter().copied());
    // A request that was given up on prints no step, so much of any stall is unexplained. A third of it names a cause.
    let (cause, _, share) =
        time_spent.parts().into_iter().take(3).rev().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
    Stall {
        cluster: tally.requests.clusters.name(run[0].cluster).into(),
        from: Millis(span.from),
        to: Millis(span.to),
        requests: run.len(),
        max_ms: run.iter().map(|request| request.latency).fold(0.0, f64::max),
        cause: if share >= 1.0 / 3.0 { cause } else { "unknown" },
        time_spent,
        failed: failed(run.iter().copied(), tally).into_iter().take(MAX_FAILED).collect(),
    }
}

/// The failed requests by operation and class, the most frequent first.
pub fn failed<'a>(requests: impl Iterator<Item = &'a Request>, tally: &Tally) -> Vec<Failed> {
    let mut counts = BTreeMap::<_, u64>::new();
    for Request { operation, labels, .. } in requests.filter(|request| request.has_failed) {
        let names = [
            tally.requests.operations.name(*operation).trim(),
            tally.labels.name(labels.0),
            tally.labels.name(labels.1),
        ];
        *counts.entry(names).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, requests)| Reverse(*requests));
    let row = |(names, requests): ([&str; 3], u64)| {
        let [operation, error_class, dependency] = names.map(String::from);
        Failed { operation, error_class, dependency, requests }
    };
    counts.into_iter().map(row).collect()
}

impl TimeSpent {
    pub fn of<'a>(requests: impl Iterator<Item = &'a Request> + Clone) -> Self {
        let sum =
            |part: &dyn Fn(&Request) -> f64| (requests.clone().map(part).fold(0.0, |a, b| a + b) * 1e3).round() / 1e3;
        Self {
            storage_ms: sum(&|request| request.shares[0]),
            webhook_ms: sum(&|request| request.shares[1]),
            response_ms: sum(&|request| request.shares[2]),
            unexplained_ms: sum(&|request| (request.latency - request.shares.iter().sum::<f64>()).max(0.0)),
        }
    }

    /// Each part's name, milliseconds and share of the whole.
    pub fn parts(&self) -> [(&'static str, f64, f64); 4] {
        let parts = [
            ("storage", self.storage_ms),
            ("webhook", self.webhook_ms),
            ("response", self.response_ms),
            ("unexplained", self.unexplained_ms),
        ];
        let total = parts.iter().map(|(_, ms)| ms).sum::<f64>().max(f64::MIN_POSITIVE);
        parts.map(|(name, ms)| (name, ms, ms / total))
    }
}
