//! Counters, which `docs/alerts.md` describes. Their labels come from small fixed sets, but for the names of
//! webhooks, which are capped.

mod exits;
mod requests;
mod signals;
mod webhooks;
mod witness;

pub use requests::Histogram;

use crate::component::Component;
use crate::event::{Event, Kind, Severity};
use crate::merge::Reason;
use witness::Witness;

const SEVERITIES: usize = Severity::ALL.len() + 1;

/// What an engine has done since it was created.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Lines that joined an earlier line's record.
    pub lines_merged: u64,
    /// Records that were not klog.
    pub passed_through: u64,
    /// Panics that were caught.
    pub panics: u64,
    /// By class, then severity. The first of each is "none".
    entries: Vec<u64>,
    early_flushes: [u64; Reason::NAMES.len()],
    classes: std::sync::Arc<[String]>,
    signals: signals::Signals,
    exits: exits::Exits,
    webhooks: webhooks::Webhooks,
    requests: requests::SlowRequests,
}

impl Stats {
    pub(crate) fn new<'a>(classes: impl Iterator<Item = &'a str>) -> Self {
        let classes: std::sync::Arc<[String]> = ["none"].into_iter().chain(classes).map(String::from).collect();
        let entries = vec![0; classes.len() * SEVERITIES];
        let (lines_merged, passed_through, panics, early_flushes) = Default::default();
        let (signals, exits, webhooks, requests) = Default::default();
        Self {
            lines_merged,
            passed_through,
            panics,
            entries,
            early_flushes,
            classes,
            signals,
            exits,
            webhooks,
            requests,
        }
    }

    /// Counts an entry. `component` is the program that its stream is named after.
    #[inline]
    pub(crate) fn count(&mut self, event: &Event, class: Option<usize>, component: Component) {
        let severity = event.severity.map_or(0, |severity| severity as usize + 1);
        self.entries[class.map_or(0, |class| class + 1) * SEVERITIES + severity] += 1;
        if event.kind != Kind::Log || event.severity != Some(Severity::Info) || event.signal.is_some() {
            self.count_trouble(event, component);
        }
    }

    #[inline(never)]
    fn count_trouble(&mut self, event: &Event, stream: Component) {
        // The same request has another audit event at its end, unless it failed to authenticate.
        let is_early = matches!(event.stage, "RequestReceived" | "ResponseStarted") && event.status != Some(401);
        if event.echo || is_early {
            return;
        }
        let witness = Witness::of(event, stream);
        self.signals.count(event, witness);
        self.exits.count(event, witness);
        self.webhooks.count(event, witness);
        self.requests.count(event, witness);
    }

    pub(crate) fn count_early(&mut self, reason: Reason) {
        self.early_flushes[reason as usize] += 1;
    }

    /// Entries by severity and error class, always in the same order. `none` stands for a missing one.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &str, u64)> {
        self.entries.iter().enumerate().map(|(index, count)| {
            let severity =
                (index % SEVERITIES).checked_sub(1).map_or("none", |severity| Severity::ALL[severity].name());
            (severity, self.classes[index / SEVERITIES].as_str(), *count)
        })
    }

    /// Entries that left before their end, by reason, always in the same order.
    pub fn early_flushes(&self) -> impl Iterator<Item = (&'static str, u64)> {
        Reason::NAMES.into_iter().zip(self.early_flushes)
    }

    /// Entries with a `signal`, by component, log and signal, always in the same order.
    pub fn signals(&self) -> impl Iterator<Item = ([&str; 3], u64)> {
        self.signals.series()
    }

    /// Last words of a process, by component and reason, always in the same order.
    pub fn exits(&self) -> impl Iterator<Item = ([&str; 2], u64)> {
        self.exits.series()
    }

    /// Failed and slow calls by webhook, log and problem. A new webhook's series come after those before it.
    pub fn webhook_problems(&self) -> impl Iterator<Item = ([&str; 3], u64)> {
        self.webhooks.series()
    }

    /// Requests of half a second or more, by log, bottleneck and scope, always in the same order.
    pub fn slow_requests(&self) -> impl Iterator<Item = ([&str; 3], Histogram)> {
        self.requests.series()
    }
}
