//! Calls to admission webhooks that failed or were slow, by the webhook's name.

use super::log_source::LogName;
use super::table::Table;
use crate::event::{Cause, Event};
use std::collections::VecDeque;

/// Later names count as `other`, unless they fail closed.
const MAX_WEBHOOKS: usize = 32;
/// A webhook that fails closed refuses requests, so it is named however many came before. Past this many such series,
/// the one that has gone longest without a failure is evicted.
const MAX_LATE_SERIES: usize = 256;
/// A webhook's name is a DNS name.
const MAX_NAME: usize = 253;
/// The first two names. A real name has at least two dots.
const UNKNOWN: &str = "unknown";
const OTHER: &str = "other";
/// `client` is a program that logs the error which the API server answered it with.
const LOGS: [&str; 5] = ["klog", "client", "trace", "request_log", "audit"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Problem {
    FailedClosed,
    FailedOpen,
    Slow,
}

/// In the order of the variants.
const PROBLEMS: [&str; 3] = ["failed_closed", "failed_open", "slow"];
const SERIES_OF_NAME: usize = LOGS.len() * PROBLEMS.len();

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Webhooks {
    pub table: Table<u64, 3>,
    /// The names that have all their series, which come first in the table and in this order.
    names: Vec<String>,
    /// The places of the series of later names, from the least to the most recently counted.
    late: VecDeque<usize>,
}

impl Default for Webhooks {
    fn default() -> Self {
        let mut webhooks = Self { table: Table::default(), names: Vec::new(), late: VecDeque::new() };
        webhooks.add_name(UNKNOWN);
        webhooks.add_name(OTHER);
        webhooks
    }
}

impl Webhooks {
    pub fn count(&mut self, event: &Event, log: LogName) {
        let is_failing = event.signal == Some(Cause::WebhookFailing);
        let is_slow = event.signal == Some(Cause::WebhookSlow);
        // An audit event says that a webhook failed open, but not why, so it has no signal.
        let failed_open = event.fail_open == Some(true) && (is_failing || log == LogName::Audit);
        if !(is_failing || is_slow || failed_open) {
            return;
        }
        // A client is only told of a webhook that failed closed.
        let is_answer =
            is_failing && [event.error, event.message].iter().any(|text| text.contains("Internal error occurred"));
        let log = if is_answer && log == LogName::Klog && event.fail_open.is_none() { "client" } else { log.name() };
        let Some(log) = LOGS.iter().position(|name| *name == log) else { return };
        if is_failing && event.fail_open.map_or(is_answer, |is_open| !is_open) {
            self.count_problem(event.webhook, log, Problem::FailedClosed);
        }
        if failed_open {
            self.count_problem(event.webhook, log, Problem::FailedOpen);
        }
        if is_slow {
            // A webhook that is named for its failure need not be the one that took the time.
            self.count_problem(if event.fail_open.is_some() { "" } else { event.webhook }, log, Problem::Slow);
        }
    }

    fn count_problem(&mut self, name: &str, log: usize, problem: Problem) {
        let name = label(name);
        let series_of = |number: usize| number * SERIES_OF_NAME + log * PROBLEMS.len() + problem as usize;
        let place = match self.names.iter().position(|known| *known == name) {
            Some(number) => series_of(number),
            None if self.names.len() < 2 + MAX_WEBHOOKS => series_of(self.add_name(&name)),
            None if problem == Problem::FailedClosed => self.late_series(name, LOGS[log]),
            None => series_of(1),
        };
        *self.table.at(place) += 1;
    }

    /// Returns the name's number.
    fn add_name(&mut self, name: &str) -> usize {
        for (log, problem) in LOGS.into_iter().flat_map(|log| PROBLEMS.map(|problem| (log, problem))) {
            self.table.add([name.to_owned().into(), log.into(), problem.into()]);
        }
        self.names.push(name.into());
        self.names.len() - 1
    }

    fn late_series(&mut self, name: String, log: &'static str) -> usize {
        let problem = PROBLEMS[Problem::FailedClosed as usize];
        let known = self.late.iter().rposition(|place| self.table.labels(*place) == [&name, log, problem]);
        let labels = [name.into(), log.into(), problem.into()];
        let place = if let Some(place) = known.and_then(|at| self.late.remove(at)) {
            place
        } else if self.late.len() == MAX_LATE_SERIES
            && let Some(evicted) = self.late.pop_front()
        {
            self.table.replace(evicted, labels);
            evicted
        } else {
            self.table.add(labels)
        };
        self.late.push_back(place);
        place
    }
}

fn label(name: &str) -> String {
    let clean = |byte: u8| if byte.is_ascii_alphanumeric() || b".-".contains(&byte) { char::from(byte) } else { '_' };
    if name.is_empty() { UNKNOWN.into() } else { name.bytes().take(MAX_NAME).map(clean).collect() }
}
