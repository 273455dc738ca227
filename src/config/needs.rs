//! The work that a field or a stage asks for. It is planned once, and what nothing needs is skipped.

use crate::event::FieldSet;

#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    pub fingerprint: bool,
    /// The time of an ordinary klog entry. That of a failure is always found, for the counters.
    pub time: bool,
    /// The audit id of a timeout's line, which takes a list of recent requests.
    pub audit_id: bool,
    /// The id of the member in etcd's entries that do not state it.
    pub member: bool,
}

impl Needs {
    /// `compares` is true if a stage compares entries, which it may do by any of their fields.
    pub fn of(fields: FieldSet, compares: bool, sets_timestamp: bool) -> Self {
        let needs = |field| compares || fields.has(field);
        Self {
            fingerprint: needs("fingerprint"),
            time: needs("time") || needs("audit_id") || sets_timestamp,
            audit_id: needs("audit_id"),
            member: needs("member"),
        }
    }
}
