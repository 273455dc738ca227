//! The engine through its public API, on a simulated clock.

#[path = "../support/mod.rs"]
mod support;

mod audit;
mod chunks;
mod classes;
mod clients;
mod counting;
mod entries;
mod envelopes;
mod etcd;
#[cfg(feature = "fault-injection")]
mod faults;
mod fixtures;
mod headerless;
mod identity;
mod incident_records;
mod limits;
mod merging;
mod prefixes;
mod properties;
mod shipped;
mod signals;
mod stages;
mod stored;
mod traces;
