//! Latency percentiles by operation. They are exact for a few requests, and within 0.4% for many.

use super::table::Names;
use foldhash::HashMap;
use hdrhistogram::Histogram;
use klog_filter::facts::Source;
use serde::Serialize;
use std::cmp::Reverse;

/// An operation with more requests than this keeps a histogram. Most have few, and a histogram takes up to 14 KB.
const MAX_EXACT: usize = 1000;
/// A longer latency counts as this in a histogram: an hour, in microseconds.
const MAX_MICROS: u64 = 3_600_000_000;

#[derive(Serialize)]
pub struct Latency {
    pub verb: String,
    pub resource: String,
    pub requests: u64,
    pub p50_ms: f64,
    pub p90_ms: f64,
    pub p99_ms: f64,
    pub max_ms: f64,
}

/// Latencies in microseconds.
#[derive(Default)]
struct Group {
    exact: Vec<u64>,
    histogram: Option<Histogram<u32>>,
    count: u64,
    total: u128,
    max: u64,
}

impl Group {
    fn add(&mut self, micros: u64, count: u64) {
        self.count += count;
        self.total += u128::from(micros) * u128::from(count);
        self.max = self.max.max(micros);
        if self.count <= MAX_EXACT as u64 {
            return self.exact.extend(std::iter::repeat_n(micros, count as usize));
        }
        let new = || Histogram::new_with_max(MAX_MICROS, 2).expect("the bounds are valid");
        let histogram = self.histogram.get_or_insert_with(new);
        std::mem::take(&mut self.exact).into_iter().for_each(|micros| histogram.saturating_record(micros));
        histogram.saturating_record_n(micros, count.try_into().unwrap_or(u32::MAX));
    }

    /// By the nearest rank, in milliseconds.
    fn percentiles(&self, percents: [usize; 3]) -> [f64; 3] {
        let mut exact = self.exact.clone();
        exact.sort_unstable();
        percents.map(|percent| {
            let micros = match &self.histogram {
                Some(histogram) => {
                    histogram.median_equivalent(histogram.value_at_percentile(percent as f64)).min(self.max)
                }
                None => exact.get((exact.len() * percent).div_ceil(100).saturating_sub(1)).copied().unwrap_or(0),
            };
            micros as f64 / 1e3
        })
    }
}

#[derive(Default)]
pub struct Latencies {
    groups: HashMap<(Source, u16), Group>,
    /// Some requests came collapsed, and each of them counts with the latency that stands for its group.
    pub has_collapsed: bool,
}

impl Latencies {
    pub fn add(&mut self, source: Source, operation: u16, latency_ms: f64, count: u64) {
        self.has_collapsed |= count > 1;
        self.groups.entry((source, operation)).or_default().add((latency_ms * 1e3).round() as u64, count);
    }

    /// The kind of entry that covers requests best. Kinds are never mixed, so that no request counts twice.
    fn source(&self) -> Source {
        let count =
            |source| self.groups.iter().filter(|(key, _)| key.0 == source).map(|(_, group)| group.count).sum::<u64>();
        let complete = [Source::Audit, Source::RequestLog].into_iter().filter(|source| count(*source) > 0);
        complete.max_by_key(|source| count(*source)).unwrap_or(Source::Trace)
    }

    pub fn source_name(&self) -> &'static str {
        match self.source() {
            Source::Audit => "audit",
            Source::RequestLog => "request_log",
            _ => "trace",
        }
    }

    /// The operations that took most time in all come first.
    pub fn rows(&self, operations: &Names) -> Vec<Latency> {
        let source = self.source();
        let own = self.groups.iter().filter(|(key, _)| key.0 == source);
        let mut groups: Vec<_> = own.map(|(key, group)| (operations.name(key.1), group)).collect();
        groups.sort_by_key(|(operation, group)| (Reverse(group.total), *operation));
        let row = |(operation, group): (&str, &Group)| {
            let (verb, resource) = operation.split_once(' ').unwrap_or(("", operation));
            let [p50_ms, p90_ms, p99_ms] = group.percentiles([50, 90, 99]);
            let max_ms = group.max as f64 / 1e3;
            Latency {
                verb: verb.into(),
                resource: resource.into(),
                requests: group.count,
                p50_ms,
                p90_ms,
                p99_ms,
                max_ms,
            }
        };
        groups.into_iter().map(row).collect()
    }
}
