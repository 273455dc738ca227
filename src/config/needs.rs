//! The work that a field or a stage asks for. It is planned once, and what nothing needs is skipped.

use super::Config;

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
    pub fn of(config: &Config) -> Self {
        // These stages compare entries by any of their fields.
        let compares = config.incidents.is_some() || config.collapse_after > 0 || config.collapse_routine;
        let needs = |field| compares || config.fields.has(field);
        Self {
            fingerprint: needs("fingerprint"),
            time: needs("time") || needs("audit_id") || config.set_timestamp,
            audit_id: needs("audit_id"),
            member: needs("member"),
        }
    }
}
