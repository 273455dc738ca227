//! Entries by fingerprint: the loudest, and those that are new or louder than in an earlier log.

use super::tally::Tally;
use klog_filter::facts::Millis;
use serde::Serialize;
use std::collections::HashMap;

/// A pattern is much more frequent if its rate has risen this many times, and it has this many entries.
const MIN_RISE: f64 = 5.0;
const MIN_ENTRIES: u64 = 10;

#[derive(Clone, Serialize)]
pub struct Pattern {
    pub fingerprint: String,
    pub count: u64,
    pub first: Option<Millis>,
    pub last: Option<Millis>,
    pub severity: &'static str,
    pub error_class: String,
    pub dependency: String,
    pub component: String,
    pub source: String,
    pub example: String,
    #[serde(skip)]
    key: u64,
}

#[derive(Serialize)]
pub struct Change {
    /// `new` or `more_frequent`.
    pub change: &'static str,
    pub baseline_count: u64,
    /// Its rate over that in the baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rise: Option<f64>,
    #[serde(flatten)]
    pub pattern: Pattern,
}

/// All of them, the most frequent first. `sole_component` is the program of the entries that name none.
pub fn all(tally: &Tally, sole_component: &str) -> Vec<Pattern> {
    let rows = tally.patterns.ranked().into_iter().map(|(key, count, pattern)| Pattern {
        fingerprint: format!("{key:016x}"),
        count,
        first: pattern.span.map(|span| Millis(span.from)),
        last: pattern.span.map(|span| Millis(span.to)),
        severity: pattern.severity.map_or("", |severity| severity.name()),
        error_class: pattern.error_class.clone(),
        dependency: pattern.dependency.clone(),
        component: if pattern.component.is_empty() { sole_component.into() } else { pattern.component.clone() },
        source: pattern.source.clone(),
        example: pattern.example.text.clone(),
        key: *key,
    });
    rows.collect()
}

/// The counts of an earlier log.
pub struct Baseline {
    counts: HashMap<u64, u64>,
    minutes: f64,
    /// It had too many patterns to remember all, so a rare one may be taken for new.
    pub is_partial: bool,
}

/// How long a log is. A very short one says little about rates, and counts as a minute.
fn minutes(tally: &Tally) -> f64 {
    tally.totals.span.map_or(0.0, |span| span.length() as f64 / 60_000.0).max(1.0)
}

impl Baseline {
    /// `None` if nothing was recognised in it.
    pub fn of(tally: &Tally) -> Option<Self> {
        let counts = tally.patterns.ranked().into_iter().map(|(key, count, _)| (*key, count)).collect();
        (tally.totals.entries + tally.totals.filtered_out > 0).then(|| Self {
            counts,
            minutes: minutes(tally),
            is_partial: tally.patterns.left_out > 0,
        })
    }

    /// The most frequent first.
    pub fn changes(&self, patterns: &[Pattern], tally: &Tally) -> Vec<Change> {
        let change = |pattern: &Pattern| {
            let before = self.counts.get(&pattern.key).copied();
            let rise = before.map(|before| {
                (10.0 * pattern.count as f64 * self.minutes / (before as f64 * minutes(tally))).round() / 10.0
            });
            let change = if rise.is_none() { "new" } else { "more_frequent" };
            rise.is_none_or(|rise| rise >= MIN_RISE && pattern.count >= MIN_ENTRIES).then(|| Change {
                change,
                baseline_count: before.unwrap_or(0),
                rise,
                pattern: pattern.clone(),
            })
        };
        patterns.iter().filter_map(change).collect()
    }
}
