//! Searches in terms that every store can be asked in, and what comes back.
//!
//! A field is named by its path in a record, such as `klog.trace.kind`.

use klog_filter::event::Time;
use serde_json::{Map, Value};
use std::{fmt, io};

pub const TIME: &str = "klog.time";
pub const LAST_TIME: &str = "klog.last_time";
pub const REPEATS: &str = "klog.repeats";
pub const LATENCY: &str = "klog.latency_ms";
pub const CLUSTER: &str = "klog.cluster";

/// A record matches either a filter or its negation. A test of a field that is absent does not match.
#[derive(Clone, Debug, PartialEq)]
pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    Field(String, Test),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Exists,
    OneOf(Vec<String>),
    StartsWith(Vec<String>),
    /// These whole words are in the text.
    Contains(String),
    AtLeast(f64),
    AtMost(f64),
}

impl Filter {
    pub const EVERYTHING: Self = Self::All(Vec::new());

    pub fn exists(path: &str) -> Self {
        Self::Field(path.into(), Test::Exists)
    }

    pub fn one_of(path: &str, values: &[impl AsRef<str>]) -> Self {
        Self::Field(path.into(), Test::OneOf(values.iter().map(|value| value.as_ref().into()).collect()))
    }

    pub fn at_least(path: &str, least: f64) -> Self {
        Self::Field(path.into(), Test::AtLeast(least))
    }
}

impl std::ops::Not for Filter {
    type Output = Self;

    fn not(self) -> Self {
        Self::Not(Box::new(self))
    }
}

/// The part of a store that a command looks at.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub since: Option<Time>,
    pub until: Option<Time>,
    pub cluster: Option<String>,
}

/// What the records of a group have in common.
#[derive(Clone, Debug, PartialEq)]
pub enum Key {
    Value(String),
    /// Whether they have this field. Its value in the group is `*`.
    Presence(String),
    /// Which of [`LATENCY_BOUNDS_MS`] their latency is under, or that they have none.
    LatencyBand,
}

/// A group stands for its records with their greatest latency. These bounds keep that within 2.5 times any other's.
pub const LATENCY_BOUNDS_MS: [f64; 7] = [2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0];

impl Key {
    pub fn path(&self) -> &str {
        match self {
            Self::Value(path) | Self::Presence(path) => path,
            Self::LatencyBand => LATENCY,
        }
    }
}

/// A record as the store holds it.
#[derive(Debug, Default)]
pub struct Document {
    pub body: Map<String, Value>,
    /// The time that it is stored under, if that is not in its body.
    pub timestamp: Option<Time>,
    /// The labels of its stream in Loki.
    pub labels: Map<String, Value>,
}

/// Records that the store has counted.
#[derive(Debug)]
pub struct Group {
    /// The path and the value of each key that the records have.
    pub values: Vec<(String, Value)>,
    pub labels: Map<String, Value>,
    /// A collapsed record counts as its `repeats`.
    pub count: u64,
    pub first: Time,
    pub last: Time,
    pub max_latency_ms: Option<f64>,
}

pub type Take<'a, T> = &'a mut dyn FnMut(T) -> Result<(), Problem>;

pub trait Store {
    /// Checks that the store can be read. Returns whether it can filter and group by the records' fields.
    fn open(&mut self, notes: &mut Vec<String>) -> Result<bool, Problem>;

    /// Gives the records that match, and may give some that lie outside the scope.
    fn records(&self, filter: &Filter, is_in_time_order: bool, take: Take<Document>) -> Result<(), Problem>;

    /// Counts exactly the records in the scope that match. All of them must have `klog.time`.
    fn groups(&self, filter: &Filter, keys: &[Key], take: Take<Group>) -> Result<(), Problem>;

    /// The names of clusters in the store, whatever the scope's cluster is.
    fn clusters(&self) -> Result<Vec<String>, Problem>;
}

/// Why the reading ended early.
#[derive(Debug)]
pub enum Problem {
    Refused {
        status: u16,
        reason: String,
    },
    /// The store answered, and left something out.
    Partial(String),
    Failed(String),
    Stopped,
    Output(io::Error),
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Refused { status, reason } => {
                write!(out, "the store refused the request with status {status}")?;
                if !reason.is_empty() {
                    write!(out, ": {reason}")?;
                }
                match status {
                    401 | 403 => out.write_str(" (check STORE_USER, STORE_PASSWORD, STORE_API_KEY and STORE_TENANT)"),
                    _ => Ok(()),
                }
            }
            Self::Partial(why) => write!(out, "the reply is partial: {why}"),
            Self::Failed(why) => out.write_str(why),
            Self::Stopped => out.write_str("stopped"),
            Self::Output(error) => error.fmt(out),
        }
    }
}
