//! The engine through its public API, on a simulated clock.

#[path = "../support/mod.rs"]
mod support;

mod chunks;
mod clients;
mod entries;
mod envelopes;
#[cfg(feature = "fault-injection")]
mod faults;
mod fixtures;
mod limits;
mod merging;
mod properties;
mod shipped;
mod traces;
