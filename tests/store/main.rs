//! The command against stand-ins for stores that misbehave. `tests/sinks` has the real servers.

#![cfg(feature = "cli")]

#[path = "../support/mod.rs"]
mod support;

mod connection;
mod dashboard;
mod loki;
mod opensearch;
mod records;
mod stand_in;
