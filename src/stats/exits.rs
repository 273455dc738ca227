//! The entries after which a process ends.

use super::witness::{LogName, Witness};
use crate::component::Component;
use crate::event::{Event, Kind, Severity};

const REASONS: [&str; 3] = ["crash", "lost_lease", "fatal"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exits([[u64; REASONS.len()]; Component::COUNT]);

impl Exits {
    pub fn count(&mut self, event: &Event, witness: Witness) {
        // "failed to renew lease" has the class too, and comes before the line that gives up.
        let gives_up = || event.severity >= Some(Severity::Error) && event.file != "leaderelection.go";
        let applies = [
            event.kind == Kind::Crash,
            event.error_class == "leader_lost" && witness.log == LogName::Klog && gives_up(),
            event.severity == Some(Severity::Fatal),
        ];
        if let Some(reason) = applies.iter().position(|applies| *applies) {
            self.0[witness.component.index()][reason] += 1;
        }
    }

    pub fn series(&self) -> impl Iterator<Item = ([&str; 2], u64)> {
        let series = |(component, counts): (Component, _)| {
            REASONS.map(|reason| [component.label(), reason]).into_iter().zip(counts)
        };
        Component::all().zip(self.0).flat_map(series)
    }
}
