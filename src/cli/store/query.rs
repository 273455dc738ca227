//! What a command wants of a store, and how the reading went.

use klog_filter::event::Time;
use std::io;

/// The command that reads. Each needs other records one by one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Show,
    Report,
    Clients,
}

/// The store may give more than this selects, so the caller still tests each event.
pub struct Query {
    pub purpose: Purpose,
    /// Both ends are inclusive.
    pub since: Option<Time>,
    pub until: Option<Time>,
    pub cluster: Option<String>,
    /// One for each test of the caller's. All of them have to hold.
    pub conditions: Vec<Condition>,
}

pub struct Condition {
    /// As `--where` names it, such as `trace.kind`.
    pub field: String,
    pub test: Narrowing,
}

pub enum Narrowing {
    /// The field is text, and exactly one of these.
    OneOf(Vec<String>),
    AtLeast(f64),
    AtMost(f64),
    /// A test that the store is not asked to make.
    Other,
}

#[derive(Default)]
pub struct Outcome {
    /// The records and the groups of records that the store gave.
    pub records: u64,
    /// The store refused, or left something out. Standard error has been told why.
    pub is_partial: bool,
    /// A signal ended the reading.
    pub is_stopped: bool,
    /// Sentences that a report must print: what is missing from it, and what time it covers.
    pub notes: Vec<String>,
}

pub enum Error {
    Options(String),
    Output(io::Error),
}
