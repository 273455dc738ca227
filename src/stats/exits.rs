//! The ends of processes that were not asked to stop.

use super::table::Table;
use crate::component::Component;
use crate::event::{Event, Time};
use crate::facts::{self, ExitKind, Lifecycle};

const REASONS: [ExitKind; 5] =
    [ExitKind::Crash, ExitKind::LostLease, ExitKind::Fatal, ExitKind::StartFailed, ExitKind::Killed];

/// The entries about one end lie this close together. A journal gives its times in whole seconds.
const SAME_END_MICROS: u64 = 2_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exits {
    pub table: Table<u64, 2>,
    /// Each component's last stop or exit.
    last_ends: [Option<(Lifecycle, Time)>; Component::COUNT],
}

impl Default for Exits {
    fn default() -> Self {
        let labels = Component::all().flat_map(|component| REASONS.map(|kind| [component.label(), kind.name()]));
        Self { table: labels.collect(), last_ends: [None; Component::COUNT] }
    }
}

impl Exits {
    pub fn count(&mut self, event: &Event, component: Component) {
        let Some(end @ (Lifecycle::Stop | Lifecycle::Exit(_))) = facts::lifecycle(event) else { return };
        let last = std::mem::replace(&mut self.last_ends[component.index()], event.time.map(|time| (end, time)));
        let Lifecycle::Exit(kind) = end else { return };
        let just_before = last.zip(event.time).filter(|((_, then), now)| then.0.abs_diff(now.0) <= SAME_END_MICROS);
        if just_before.is_some_and(|((before, _), _)| tells_of_same_end(before, kind)) {
            return;
        }
        if let Some(reason) = REASONS.iter().position(|reason| reason.name() == kind.name()) {
            *self.table.at(component.index() * REASONS.len() + reason) += 1;
        }
    }
}

fn tells_of_same_end(before: Lifecycle, kind: ExitKind) -> bool {
    match kind {
        // The kernel and systemd report an end that has been logged already.
        ExitKind::Status | ExitKind::Killed => true,
        // A process that is stopping gives up its lease.
        ExitKind::LostLease => before == Lifecycle::Stop,
        // etcd logs the reason for a panic first.
        ExitKind::Crash => before == Lifecycle::Exit(ExitKind::Fatal),
        ExitKind::Fatal | ExitKind::StartFailed => false,
    }
}
