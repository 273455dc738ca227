//! Counts the requests of audit events, in bounded memory and in any order.

use super::counts::{Counts, Row};
use super::objectives;
use hdrhistogram::Histogram;
use klog_filter::event::{Kind, Time};
use klog_filter::{Event, facts};
use serde::Serialize;

const MAX_CLUSTERS: usize = 1000;
const MAX_CLIENTS: usize = 40_000;
const MAX_DEPRECATED: usize = 20_000;
const MAX_OPERATIONS: usize = 2000;
/// A histogram's unit is a tenth of a millisecond.
const UNITS_PER_MS: f64 = 10.0;
/// A longer latency is counted as this long in the percentiles.
const MAX_LATENCY_MS: f64 = 600_000.0;
/// No record stands for more, so that no sum overflows.
const MAX_REPEATS: u64 = 1 << 40;

/// What a client has asked for.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Load {
    /// Those that have ended.
    pub requests: u64,
    /// Lists that are limited to no namespace and no name.
    pub cluster_wide_lists: u64,
    /// Status 401, 403 or 429.
    pub refused: u64,
    /// Status 429 alone.
    pub throttled: u64,
    /// Status 500 or more.
    pub errors: u64,
    /// As the report counts them.
    pub slow: u64,
    pub failed: u64,
    #[serde(skip)]
    watches_started: u64,
    #[serde(skip)]
    watches_ended: u64,
}

impl Load {
    fn of(event: &Event, count: u64) -> Self {
        let when = |holds: bool| if holds { count } else { 0 };
        let is_watch = event.request.verb == "watch" && event.status != Some(401);
        if !facts::ends_request(event) {
            return Self { watches_started: when(is_watch && event.stage == "ResponseStarted"), ..Self::default() };
        }
        Self {
            requests: count,
            cluster_wide_lists: when(event.request.verb == "list" && objectives::scope(&event.request) == "cluster"),
            refused: when(matches!(event.status, Some(401 | 403 | 429))),
            throttled: when(event.status == Some(429)),
            errors: when(event.status >= Some(500)),
            slow: when(facts::is_slow(event)),
            failed: when(facts::has_failed(event)),
            watches_started: 0,
            watches_ended: when(is_watch),
        }
    }

    pub fn add(&mut self, more: &Self) {
        self.requests += more.requests;
        self.cluster_wide_lists += more.cluster_wide_lists;
        self.refused += more.refused;
        self.throttled += more.throttled;
        self.errors += more.errors;
        self.slow += more.slow;
        self.failed += more.failed;
        self.watches_started += more.watches_started;
        self.watches_ended += more.watches_ended;
    }

    /// At least this many watches started and did not end. They are not among the requests.
    pub fn open_watches(&self) -> u64 {
        self.watches_started.saturating_sub(self.watches_ended)
    }
}

impl Row for Load {
    fn weight(&self) -> u64 {
        self.requests
    }
}

/// A load, and when it began and ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct TimedLoad {
    pub load: Load,
    pub first: Option<Time>,
    pub last: Option<Time>,
}

impl TimedLoad {
    pub fn add(&mut self, more: &Self) {
        self.load.add(&more.load);
        self.first = self.first.into_iter().chain(more.first).min();
        self.last = self.last.max(more.last);
    }
}

impl Row for TimedLoad {
    fn weight(&self) -> u64 {
        self.load.requests
    }
}

/// The processing times of one verb on one resource.
pub struct Latencies {
    histogram: Histogram<u64>,
    pub max_ms: f64,
    pub objective_ms: Option<f64>,
    pub over_objective: u64,
    /// Of those, the ones whose events do not say how long webhooks took.
    pub unexplained: u64,
    /// Some were collapsed into records that have one latency for all.
    pub has_collapsed: bool,
}

impl Default for Latencies {
    fn default() -> Self {
        let histogram = Histogram::new(2).expect("two significant digits are allowed");
        Self { histogram, max_ms: 0.0, objective_ms: None, over_objective: 0, unexplained: 0, has_collapsed: false }
    }
}

impl Latencies {
    fn add(&mut self, event: &Event, latency_ms: f64, count: u64) {
        let spent = objectives::processing_ms(event, latency_ms);
        // It grows to fit, so this does not fail.
        let _ = self.histogram.record_n((spent.min(MAX_LATENCY_MS) * UNITS_PER_MS).round() as u64, count);
        self.max_ms = self.max_ms.max(spent);
        self.objective_ms = objectives::objective_ms(&event.request);
        self.has_collapsed |= count > 1;
        if self.objective_ms.is_some_and(|objective| spent > objective) {
            self.over_objective += count;
            self.unexplained += if event.trace.is_none() { count } else { 0 };
        }
    }

    /// Whether the 99th percentile is within the objective. This is exact, since it only takes a count.
    pub fn meets_objective(&self) -> Option<bool> {
        self.objective_ms.map(|_| self.over_objective <= self.histogram.len() / 100)
    }

    /// It is within 1% of the true value.
    pub fn percentile_ms(&self, percent: u64) -> f64 {
        // The rank is counted in whole numbers, as the verdict is.
        let rank = self.histogram.len().saturating_mul(percent).div_ceil(100);
        let mut below = 0;
        let bucket = self.histogram.iter_recorded().find(|bucket| {
            below += bucket.count_at_value();
            below >= rank
        });
        let estimate = bucket.map_or(0, |bucket| bucket.value_iterated_to()) as f64 / UNITS_PER_MS;
        let limit = self.objective_ms.filter(|_| self.meets_objective() == Some(true));
        estimate.min(self.max_ms).min(limit.unwrap_or(f64::MAX))
    }
}

impl Row for Latencies {
    fn weight(&self) -> u64 {
        self.histogram.len()
    }
}

pub struct Tally {
    /// By cluster.
    pub(super) clusters: Counts<1, TimedLoad>,
    /// By cluster, user and user agent.
    pub(super) clients: Counts<3, Load>,
    /// By cluster, group, version, resource, the release that removes it, user and user agent.
    pub(super) deprecated: Counts<7, TimedLoad>,
    /// By cluster, verb, group, resource, subresource and scope.
    pub(super) operations: Counts<6, Latencies>,
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            clusters: Counts::new(MAX_CLUSTERS),
            clients: Counts::new(MAX_CLIENTS),
            deprecated: Counts::new(MAX_DEPRECATED),
            operations: Counts::new(MAX_OPERATIONS),
        }
    }
}

impl Tally {
    /// Whether [`Tally::add`] would look at this event.
    ///
    /// A request's trace and request log are not counted beside its audit event. Nor is the event of an extension API
    /// server, such as `openshift-apiserver`, whose requests have all passed through kube-apiserver.
    pub fn takes(event: &Event) -> bool {
        let is_extension = event.component.ends_with("-apiserver") && event.component != "kube-apiserver";
        event.kind == Kind::Audit && !event.continued && !is_extension
    }

    pub fn add(&mut self, event: &Event) {
        if !Self::takes(event) {
            return;
        }
        let Event { cluster, request, user, user_agent, removed_in, .. } = *event;
        let count = facts::count(event).min(MAX_REPEATS);
        let load = Load::of(event, count);
        let timed = TimedLoad { load, first: event.time, last: event.last_time.or(event.time) };
        self.clusters.update([cluster], |all| all.add(&timed));
        if load.requests == 0 && load.watches_started == 0 {
            return;
        }
        self.clients.update([cluster, user, user_agent], |all| all.add(&load));
        if event.deprecated || !removed_in.is_empty() {
            let names =
                [cluster, request.api_group, request.api_version, request.resource, removed_in, user, user_agent];
            self.deprecated.update(names, |all| all.add(&timed));
        }
        if let Some(latency_ms) = event.latency_ms.filter(|_| load.requests > 0 && !request.resource.is_empty()) {
            let scope = objectives::scope(&request);
            let names = [cluster, request.verb, request.api_group, request.resource, request.subresource, scope];
            self.operations.update(names, |latencies| latencies.add(event, latency_ms, count));
        }
    }
}
