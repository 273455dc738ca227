//! Entries that are evidence of a cause.

use super::log_source::{LogName, LogSource};
use super::table::Table;
use crate::component::Component;
use crate::event::{Cause, Event};
use crate::signal::SIGNALS;

/// A filter reads few of the logs, and each series costs its host time. So a log's series begin, at zero, with its first
/// entry, which is nearly always long before a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signals {
    pub table: Table<u64, 3>,
    /// The place of each source's first series.
    starts: [Option<usize>; LogSource::COUNT],
    /// The causes that a single entry can show, in the order of a source's series.
    causes: Vec<Cause>,
    /// For each component that a stream is named after, a bit for each format that it has had an entry in.
    formats_seen: [u16; Component::COUNT],
}

impl Default for Signals {
    fn default() -> Self {
        Self {
            table: Table::default(),
            starts: [None; LogSource::COUNT],
            causes: Cause::ALL.iter().copied().filter(|cause| SIGNALS.iter().any(|row| row.cause == *cause)).collect(),
            formats_seen: [0; Component::COUNT],
        }
    }
}

impl Signals {
    /// The place of a source's first series. It adds them if they are not there yet.
    fn start_of(&mut self, source: LogSource) -> usize {
        *self.starts[source.index()].get_or_insert_with(|| {
            let start = self.table.length();
            for cause in &self.causes {
                self.table.add([source.component.label(), source.log.name(), cause.name()].map(Into::into));
            }
            start
        })
    }

    /// Adds the series of the log that an entry is in.
    #[inline]
    pub fn expect(&mut self, event: &Event, stream: Component) {
        if self.formats_seen[stream.index()] & 1 << event.format as u16 == 0 {
            self.add_log(event, stream);
        }
    }

    #[cold]
    fn add_log(&mut self, event: &Event, stream: Component) {
        self.formats_seen[stream.index()] |= 1 << event.format as u16;
        let source = LogSource::of(event, stream);
        self.start_of(source);
        // The first entry of these is a slow request or a failure already.
        if source.log == LogName::Klog && source.component.may_run_api_server() {
            for log in [LogName::Trace, LogName::EtcdClient] {
                self.start_of(LogSource { log, component: Component::API_SERVER });
            }
        }
    }

    pub fn count(&mut self, event: &Event, source: LogSource) {
        let start = self.start_of(source);
        // After "failing open", the dispatcher logs the same error once more.
        let is_repeat =
            |cause| cause == Cause::WebhookFailing && event.file == "dispatcher.go" && event.fail_open.is_none();
        if let Some(cause) = event.signal.filter(|cause| !is_repeat(*cause))
            && let Some(place) = self.causes.iter().position(|known| *known == cause)
        {
            *self.table.at(start + place) += 1;
        }
    }
}
