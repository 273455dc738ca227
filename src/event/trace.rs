//! The steps of a slow operation, and where its time went.

use super::names::{Bottleneck, TraceKind};

/// The parts of a slow operation. An audit event has only the shares of the time.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Trace<'a> {
    /// The number in `Trace[id]`. It is random, and links nothing else.
    pub id: Option<u64>,
    /// The operation, such as `Update`.
    pub name: &'a str,
    /// What the name says about it.
    pub kind: Option<TraceKind>,
    /// Where the time went.
    pub shares: Option<Shares>,
    /// The name and the milliseconds of the slowest step that has no children.
    pub slowest_step: Option<(&'a str, f64)>,
    /// Steps and nested traces, in order.
    pub steps: &'a [Step<'a>],
}

/// Where a request's time went, in milliseconds. No moment counts twice.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Shares {
    /// In etcd and the storage layer.
    pub storage_ms: f64,
    /// In admission webhooks.
    pub webhook_ms: f64,
    /// In writing the response.
    pub response_ms: f64,
    /// The part that took longest, which may be none of those three, unless more time is unexplained.
    pub bottleneck: Bottleneck,
}

/// A step of a trace, or a trace nested in it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Step<'a> {
    /// A step is named for its end.
    pub name: &'a str,
    /// How many nested traces it lies in.
    pub depth: u32,
    /// Its own duration, as it was printed.
    pub duration_ms: Option<f64>,
    /// Its error, if it failed.
    pub error: &'a str,
    /// Its other fields, as they were printed.
    pub fields: &'a str,
    /// When it began and ended, in milliseconds since the trace's start. This is for drawing, and is no record field.
    pub span: Option<(f64, f64)>,
    /// It is a nested trace, not a step.
    pub(crate) is_nested: bool,
    pub(crate) when: When,
}

/// When a step ended or a nested trace started, as it was printed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum When {
    #[default]
    Unknown,
    /// Milliseconds since midnight.
    TimeOfDay(u32),
    /// Milliseconds since the trace's start.
    SinceStart(f64),
}
