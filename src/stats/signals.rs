//! Entries that are evidence of a cause.

use super::log_source::LogSource;
use super::table::Table;
use crate::component::Component;
use crate::event::{Cause, Event};
use crate::signal::SIGNALS;

/// A node runs few of the components, so most causes get their series with a component's first entry. That is nearly
/// always long before a failure. The causes of a slow or unreachable control plane have theirs from the start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signals {
    pub table: Table<u64, 3>,
    /// The place of each series, by source and cause.
    places: Vec<[Option<u16>; Cause::ALL.len()]>,
    has_logged: [bool; Component::COUNT],
}

impl Default for Signals {
    fn default() -> Self {
        let places = vec![[None; Cause::ALL.len()]; LogSource::COUNT];
        let mut signals = Self { table: Table::default(), places, has_logged: [false; Component::COUNT] };
        LogSource::all().for_each(|source| signals.add_series(source, |cause| cause < Cause::Unknown));
        signals
    }
}

impl Signals {
    /// Causes that no single entry can show have no series.
    fn add_series(&mut self, source: LogSource, is_wanted: impl Fn(Cause) -> bool) {
        let has_signal = |cause: &Cause| SIGNALS.iter().any(|row| row.cause == *cause);
        for cause in Cause::ALL.iter().copied().filter(has_signal).filter(|cause| is_wanted(*cause)) {
            let place = self.table.add([source.component.label(), source.log.name(), cause.name()].map(Into::into));
            self.places[source.index()][cause as usize] = Some(place as u16);
        }
    }

    /// Takes note that a component logs here.
    #[inline]
    pub fn expect(&mut self, component: Component) {
        if !self.has_logged[component.index()] {
            self.add_component(component);
        }
    }

    #[cold]
    fn add_component(&mut self, component: Component) {
        self.has_logged[component.index()] = true;
        for source in LogSource::all().filter(|source| source.component == component) {
            self.add_series(source, |cause| cause > Cause::Unknown);
        }
    }

    pub fn count(&mut self, event: &Event, source: LogSource) {
        self.expect(source.component);
        // After "failing open", the dispatcher logs the same error once more.
        let is_repeat =
            |cause| cause == Cause::WebhookFailing && event.file == "dispatcher.go" && event.fail_open.is_none();
        if let Some(cause) = event.signal.filter(|cause| !is_repeat(*cause))
            && let Some(place) = self.places[source.index()][cause as usize]
        {
            *self.table.at(place.into()) += 1;
        }
    }
}
