//! Counters, which `docs/alerts.md` describes. Their labels come from small fixed sets, but for the names of
//! webhooks, which are capped. What counts as slow, and as the end of a process, is for [`crate::facts`] to say.

mod exits;
mod log_source;
mod requests;
mod signals;
mod table;
mod webhooks;

pub use requests::Histogram;
pub(crate) use table::Table;

use crate::component::Component;
use crate::event::{Event, Kind, Severity};
use crate::facts;
use crate::merge::Reason;
use log_source::LogSource;

/// The label for a field that is absent.
const NONE: &str = "none";
const SEVERITIES: usize = Severity::ALL.len() + 1;

/// What an engine has done since it was created.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Lines that joined an earlier line's record.
    pub lines_merged: u64,
    /// Records that were no entry.
    pub passed_through: u64,
    /// Panics that were caught.
    pub panics: u64,
    /// By class, then severity. The first of each is [`NONE`].
    entries: Table<u64, 2>,
    early_flushes: Table<u64, 1>,
    signals: signals::Signals,
    exits: exits::Exits,
    webhooks: webhooks::Webhooks,
    requests: requests::SlowRequests,
}

/// The metrics that have labels, for a host that publishes only the series that have changed.
#[cfg(feature = "ffi")]
pub(crate) struct Tables<'a> {
    pub entries: &'a Table<u64, 2>,
    pub early_flushes: &'a Table<u64, 1>,
    pub signals: &'a Table<u64, 3>,
    pub exits: &'a Table<u64, 2>,
    pub webhook_problems: &'a Table<u64, 3>,
    pub slow_requests: &'a Table<Histogram, 3>,
}

impl Stats {
    pub(crate) fn new<'a>(classes: impl Iterator<Item = &'a str>) -> Self {
        let mut entries = Table::default();
        for class in [NONE].into_iter().chain(classes) {
            for severity in [NONE].into_iter().chain(Severity::ALL.iter().map(|severity| severity.name())) {
                entries.add([severity.into(), class.to_owned().into()]);
            }
        }
        Self {
            lines_merged: 0,
            passed_through: 0,
            panics: 0,
            entries,
            early_flushes: Reason::NAMES.into_iter().map(|reason| [reason]).collect(),
            signals: signals::Signals::default(),
            exits: exits::Exits::default(),
            webhooks: webhooks::Webhooks::default(),
            requests: requests::SlowRequests::default(),
        }
    }

    /// Counts an entry. `stream` is the program that its stream is named after.
    #[inline]
    pub(crate) fn count(&mut self, event: &Event, class: Option<usize>, stream: Component) {
        let severity = event.severity.map_or(0, |severity| severity as usize + 1);
        *self.entries.at(class.map_or(0, |class| class + 1) * SEVERITIES + severity) += 1;
        let is_ordinary = event.kind == Kind::Log && event.severity == Some(Severity::Info) && class.is_none();
        self.signals.expect(event, stream);
        if !is_ordinary || event.signal.is_some() {
            self.count_facts(event, stream);
        }
    }

    #[inline(never)]
    fn count_facts(&mut self, event: &Event, stream: Component) {
        if event.echo || !facts::ends_request(event) {
            return;
        }
        let source = LogSource::of(event, stream);
        self.signals.count(event, source);
        self.exits.count(event, source.component);
        self.webhooks.count(event, source.log);
        self.requests.count(event);
    }

    pub(crate) fn count_early(&mut self, reason: Reason) {
        *self.early_flushes.at(reason as usize) += 1;
    }

    #[cfg(feature = "ffi")]
    pub(crate) fn tables(&self) -> Tables<'_> {
        Tables {
            entries: &self.entries,
            early_flushes: &self.early_flushes,
            signals: &self.signals.table,
            exits: &self.exits.table,
            webhook_problems: &self.webhooks.table,
            slow_requests: &self.requests.table,
        }
    }

    /// Entries by severity and error class, always in the same order. `none` stands for a missing one.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &str, u64)> {
        self.entries.series().map(|([severity, class], count)| (severity, class, count))
    }

    /// Entries that left before their end, by reason, always in the same order.
    pub fn early_flushes(&self) -> impl Iterator<Item = (&'static str, u64)> {
        Reason::NAMES.into_iter().zip(self.early_flushes.series().map(|(_, count)| count))
    }

    /// Entries with a `signal`, by component, log and signal. A log's first entry adds its series after the others.
    pub fn signals(&self) -> impl Iterator<Item = ([&str; 3], u64)> {
        self.signals.table.series()
    }

    /// Processes that ended without being asked to, by component and reason, always in the same order.
    pub fn exits(&self) -> impl Iterator<Item = ([&str; 2], u64)> {
        self.exits.table.series()
    }

    /// Failed and slow calls by webhook, log and problem. A new webhook's series come after those before it, or take
    /// the place of one that is evicted.
    pub fn webhook_problems(&self) -> impl Iterator<Item = ([&str; 3], u64)> {
        self.webhooks.table.series()
    }

    /// Slow requests by log, bottleneck and scope, always in the same order.
    pub fn slow_requests(&self) -> impl Iterator<Item = ([&str; 3], Histogram)> {
        self.requests.table.series()
    }
}
