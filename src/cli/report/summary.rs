//! The report's content, which is also its JSON form.

use super::tally::{Failures, Request, Requests, Slow, Tally};
use jiff::Timestamp;
use serde::{Serialize, Serializer};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const MAX_BUCKETS: i64 = 80;
const BUCKET_SECONDS: [i64; 14] = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 21_600, 86_400];
/// Requests at least this slow, and no further apart than this, make up one stall.
const STALL_MS: f64 = 1000.0;
const MAX_STALLS: usize = 3;

/// Unix milliseconds, printed as RFC 3339.
#[derive(Clone, Copy)]
pub struct Time(pub i64);

impl Time {
    pub fn format(self, pattern: &str) -> String {
        Timestamp::from_millisecond(self.0).unwrap_or_default().strftime(pattern).to_string()
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.format("%Y-%m-%dT%H:%M:%S%.3fZ"))
    }
}

#[derive(Serialize)]
pub struct Summary {
    pub records: u64,
    pub entries: u64,
    pub first: Option<Time>,
    pub last: Option<Time>,
    pub slow_requests: usize,
    pub failures: u64,
    pub stalls: Vec<Stall>,
    pub bucket_seconds: i64,
    pub timeline: Vec<Bucket>,
    /// `request_log` if the log has them, since they cover every request; otherwise `trace`.
    pub latency_from: &'static str,
    pub latency: Vec<Latency>,
    pub time_spent: TimeSpent,
    pub slowest: Vec<Request>,
    pub errors: Vec<Error>,
    pub webhooks: Vec<Webhook>,
}

/// A stretch of time in which some request of a second or more was always waiting.
#[derive(Serialize)]
pub struct Stall {
    pub from: Time,
    pub to: Time,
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
pub struct Bucket {
    pub start: Time,
    /// Those that were in flight during it.
    pub slow_requests: u64,
    pub failures: u64,
}

#[derive(Serialize)]
pub struct Latency {
    pub verb: String,
    pub resource: String,
    pub requests: usize,
    pub p50_ms: f64,
    pub p90_ms: f64,
    pub p99_ms: f64,
    pub max_ms: f64,
}

#[derive(Serialize)]
pub struct TimeSpent {
    pub storage_ms: f64,
    pub webhook_ms: f64,
    pub response_ms: f64,
    pub unexplained_ms: f64,
}

#[derive(Serialize)]
pub struct Error {
    pub error_class: String,
    pub dependency: String,
    pub entries: u64,
    pub example: String,
}

#[derive(Serialize)]
pub struct Webhook {
    pub webhook: String,
    pub error_class: String,
    pub entries: u64,
    pub failed_open: u64,
    pub failed_closed: u64,
}

pub fn of(tally: Tally) -> Summary {
    let Tally { rows, mut traces, mut request_logs, .. } = tally;
    let (latency_from, source) =
        if request_logs.latencies.is_empty() { ("trace", &mut traces) } else { ("request_log", &mut request_logs) };
    let latency = latency(std::mem::take(&mut source.latencies), rows);
    // Traces say more about a slow request than its request log does.
    let Requests { mut slow, slowest, .. } = if traces.slowest.is_empty() { request_logs } else { traces };
    slow.sort_by_key(Slow::start);
    let (bucket_seconds, timeline) =
        tally.span.map_or((1, Vec::new()), |span| timeline(span, &slow, &tally.failures_over_time));
    Summary {
        records: tally.records,
        entries: tally.entries,
        first: tally.span.map(|(first, _)| Time(first)),
        last: tally.span.map(|(_, last)| Time(last)),
        slow_requests: slow.len(),
        failures: tally.errors.values().map(|failures| failures.entries).sum(),
        stalls: stalls(&slow),
        bucket_seconds,
        timeline,
        latency_from,
        latency,
        time_spent: TimeSpent::of(slow.iter()),
        slowest,
        errors: most_frequent(tally.errors, rows, |(error_class, dependency), Failures { entries, example, .. }| {
            Error { error_class, dependency, entries, example }
        }),
        webhooks: most_frequent(
            tally.webhooks,
            rows,
            |(webhook, error_class), Failures { entries, failed_open, failed_closed, .. }| Webhook {
                webhook,
                error_class,
                entries,
                failed_open,
                failed_closed,
            },
        ),
    }
}

fn most_frequent<K, T>(counts: BTreeMap<K, Failures>, rows: usize, row: impl Fn(K, Failures) -> T) -> Vec<T> {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, failures)| Reverse(failures.entries));
    counts.into_iter().take(rows).map(|(key, failures)| row(key, failures)).collect()
}

/// Nearest-rank percentiles, for the operations that took most time in all.
fn latency(groups: BTreeMap<(String, String), Vec<f64>>, rows: usize) -> Vec<Latency> {
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_cached_key(|(_, values)| Reverse((values.iter().sum::<f64>() * 1e3) as u64));
    let row = |((verb, resource), mut values): ((String, String), Vec<f64>)| {
        values.sort_by(f64::total_cmp);
        let at = |percent: usize| values[(values.len() * percent).div_ceil(100) - 1];
        Latency {
            verb,
            resource,
            requests: values.len(),
            p50_ms: at(50),
            p90_ms: at(90),
            p99_ms: at(99),
            max_ms: at(100),
        }
    };
    groups.into_iter().take(rows).map(row).collect()
}

fn timeline((first, last): (i64, i64), slow: &[Slow], failures: &BTreeMap<i64, u64>) -> (i64, Vec<Bucket>) {
    let (first, last) = (first.div_euclid(1000), last.div_euclid(1000));
    let fits = |width: &i64| last / width - first / width < MAX_BUCKETS;
    let width = BUCKET_SECONDS.into_iter().chain((2..).map(|days| days * 86_400)).find(fits).unwrap_or(1);
    let index = |second: i64| (second.clamp(first, last) / width - first / width) as usize;
    let mut buckets: Vec<_> = (first / width..=last / width)
        .map(|n| Bucket { start: Time(n * width * 1000), slow_requests: 0, failures: 0 })
        .collect();
    for request in slow {
        buckets[index(request.start() / 1000)..=index(request.end / 1000)]
            .iter_mut()
            .for_each(|bucket| bucket.slow_requests += 1);
    }
    failures.iter().for_each(|(second, count)| buckets[index(*second)].failures += count);
    (width, buckets)
}

/// The worst stalls, in order of time. `slow` is in order of start.
fn stalls(slow: &[Slow]) -> Vec<Stall> {
    let mut runs: Vec<(i64, Vec<&Slow>)> = Vec::new();
    for request in slow.iter().filter(|request| request.latency >= STALL_MS) {
        match runs.last_mut() {
            Some((end, run)) if request.start() <= *end + STALL_MS as i64 => {
                *end = request.end.max(*end);
                run.push(request);
            }
            _ => runs.push((request.end, vec![request])),
        }
    }
    runs.sort_by_cached_key(|(_, run)| Reverse(run.iter().map(|request| request.latency).sum::<f64>() as u64));
    runs.truncate(MAX_STALLS);
    runs.sort_by_key(|(end, _)| *end);
    runs.iter().map(|(end, run)| stall(*end, run)).collect()
}

fn stall(end: i64, run: &[&Slow]) -> Stall {
    let mut failed = BTreeMap::<_, u64>::new();
    run.iter()
        .filter_map(|request| request.failure.as_deref())
        .for_each(|failure| *failed.entry(failure).or_default() += 1);
    let mut failed: Vec<_> = failed.into_iter().map(|(failure, requests)| (failure.clone(), requests)).collect();
    failed.sort_by_key(|(_, requests)| Reverse(*requests));
    let time_spent = TimeSpent::of(run.iter().copied());
    // A request that was given up on prints no step, so much of any stall is unexplained. A third of it names a cause.
    let (cause, _, share) =
        time_spent.parts().into_iter().take(3).rev().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
    Stall {
        from: Time(run[0].start()),
        to: Time(end),
        requests: run.len(),
        max_ms: run.iter().map(|request| request.latency).fold(0.0, f64::max),
        cause: if share >= 1.0 / 3.0 { cause } else { "unknown" },
        time_spent,
        failed: failed
            .into_iter()
            .map(|([operation, error_class, dependency], requests)| Failed {
                operation,
                error_class,
                dependency,
                requests,
            })
            .collect(),
    }
}

impl Slow {
    fn start(&self) -> i64 {
        self.end - self.latency as i64
    }
}

impl TimeSpent {
    fn of<'a>(requests: impl Iterator<Item = &'a Slow> + Clone) -> Self {
        let sum =
            |part: &dyn Fn(&Slow) -> f64| (requests.clone().map(part).fold(0.0, |a, b| a + b) * 1e3).round() / 1e3;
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
