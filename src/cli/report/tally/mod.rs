//! What the report's tables remember as the events stream by. Every table is capped, and counts what it leaves out.

pub mod latency;
pub mod requests;
pub mod slowest;
pub mod table;

use super::seen::{MAX_NAME, Seen};
use crate::cli::terminal::fit;
use klog_filter::Event;
use klog_filter::event::{Kind, Severity};
use klog_filter::facts::{self, Span};
use std::collections::BTreeMap;
use table::{Names, Table};

/// The most seconds for which failures are counted apart. Past it, they are counted for twice as long.
const MAX_FAILURE_BUCKETS: usize = 30_000;

/// What is only counted.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub records: u64,
    pub entries: u64,
    /// The lines that are no part of any entry, and are not blank.
    pub other_lines: u64,
    pub filtered_out: u64,
    /// From the first entry's time to the last one's.
    pub span: Option<Span>,
}

impl Totals {
    #[inline]
    pub fn add_entry(&mut self, event: &Event) {
        self.entries += facts::count(event);
        self.span = facts::span(event).map(|span| span.joined(self.span)).or(self.span);
    }

    pub fn add(&mut self, more: &Self) {
        self.records += more.records;
        self.entries += more.entries;
        self.other_lines += more.other_lines;
        self.filtered_out += more.filtered_out;
        self.span = more.span.map(|span| span.joined(self.span)).or(self.span);
    }
}

/// The words of the earliest of some entries.
#[derive(Default)]
pub struct Example {
    pub text: String,
    time: Option<i64>,
}

impl Example {
    /// Returns whether the entry is now the example. The order in which entries are offered does not matter.
    fn offer(&mut self, seen: &Seen) -> bool {
        let time = seen.time().unwrap_or(i64::MAX);
        if self.time.is_some_and(|own| own < time) {
            return false;
        }
        let text = seen.example();
        let is_better = self.time.is_none_or(|own| (time, &text) < (own, &self.text));
        if is_better {
            *self = Self { text, time: Some(time) };
        }
        is_better
    }
}

/// The entries with one fingerprint.
#[derive(Default)]
pub struct Pattern {
    pub span: Option<Span>,
    pub severity: Option<Severity>,
    pub error_class: String,
    pub dependency: String,
    pub component: String,
    pub source: String,
    pub example: Example,
}

/// A webhook's calls that failed closed and open. Both logs can tell of the same call, so they are counted apart.
#[derive(Default)]
pub struct Outcomes {
    pub logged: [u64; 2],
    pub audited: [u64; 2],
    pub example: Example,
}

/// Failures by time.
#[derive(Default)]
pub struct FailureCounts {
    /// By the first second of each bucket.
    pub by_second: BTreeMap<i64, u64>,
    /// A bucket is two to the power of this many seconds wide.
    shift: u32,
}

impl FailureCounts {
    fn add(&mut self, ms: i64, count: u64) {
        *self.by_second.entry(ms.div_euclid(1000) >> self.shift << self.shift).or_default() += count;
        while self.by_second.len() > MAX_FAILURE_BUCKETS {
            self.shift += 1;
            for (second, count) in std::mem::take(&mut self.by_second) {
                *self.by_second.entry(second >> self.shift << self.shift).or_default() += count;
            }
        }
    }
}

pub struct Tally {
    /// The most rows in each table.
    pub rows: usize,
    pub totals: Totals,
    /// Classes and dependencies.
    pub labels: Names,
    /// Failures by class and dependency, with an example for when no pattern has one.
    pub errors: BTreeMap<(u16, u16), (u64, Example)>,
    pub failures: FailureCounts,
    pub patterns: Table<u64, Pattern>,
    /// By name and class.
    pub webhooks: Table<(String, String), Outcomes>,
    pub requests: requests::Requests,
    pub latencies: latency::Latencies,
    pub slowest: slowest::Slowest,
}

impl Tally {
    /// For the page, more of the slow requests are kept than a table has rows for.
    pub fn new(rows: usize, is_for_page: bool) -> Self {
        Self {
            rows,
            totals: Totals::default(),
            labels: Names::default(),
            errors: BTreeMap::new(),
            failures: FailureCounts::default(),
            patterns: Table::new(6000),
            webhooks: Table::new(2000),
            requests: requests::Requests::default(),
            latencies: latency::Latencies::default(),
            slowest: slowest::Slowest::new(rows, is_for_page),
        }
    }

    pub fn add(&mut self, seen: &Seen) {
        let event = seen.event;
        let labels = (self.labels.number(event.error_class), self.labels.number(event.dependency));
        let is_failure = facts::is_failure(event);
        if let Some(fingerprint) = event.fingerprint.filter(|_| is_failure || !event.echo && event.kind != Kind::Audit)
        {
            self.add_pattern(seen, fingerprint);
        }
        if is_failure {
            self.add_failure(seen, labels);
        }
        if let Some(request) = facts::request(event) {
            let operation = self.requests.add(seen, request, labels);
            if let Some(latency) = request.latency_ms {
                self.latencies.add(request.source, operation, latency, request.count);
                self.slowest.add(seen, request.source, latency);
            }
        }
    }

    fn add_pattern(&mut self, seen: &Seen, fingerprint: u64) {
        let event = seen.event;
        let pattern = self.patterns.add(fingerprint, seen.count());
        if pattern.example.offer(seen) {
            pattern.severity = event.severity;
            pattern.error_class = event.error_class.into();
            pattern.dependency = event.dependency.into();
            pattern.component = fit(facts::process(event).component, MAX_NAME);
            pattern.source = fit(event.source, MAX_NAME);
        }
        pattern.span = seen.span.map(|span| span.joined(pattern.span)).or(pattern.span);
    }

    fn add_failure(&mut self, seen: &Seen, labels: (u16, u16)) {
        let event = seen.event;
        let (entries, example) = self.errors.entry(labels).or_default();
        *entries += seen.count();
        example.offer(seen);
        if let Some(time) = seen.time() {
            self.failures.add(time, seen.count());
        }
        if event.dependency == "webhook" && !event.webhook.is_empty() {
            let outcomes = self.webhooks.add((fit(event.webhook, MAX_NAME), event.error_class.into()), seen.count());
            outcomes.example.offer(seen);
            let calls = if event.kind == Kind::Audit { &mut outcomes.audited } else { &mut outcomes.logged };
            if let Some(is_open) = event.fail_open {
                calls[usize::from(is_open)] += seen.count();
            }
        }
    }
}
