//! `klog-filter clients`: who makes the load, who calls deprecated APIs, and whether latencies meet their objectives.
//!
//! A [`Tally`] takes events in any order and gives a [`Summary`]. Neither does any I/O, so the report's page uses them too.

mod command;
mod counts;
mod objectives;
mod summary;
mod tables;
mod tally;

pub use command::{read, run};
pub use tables::{Column, Table};
pub use tally::Tally;
