//! What an event means: a request and its outcome, a process's start or end, or a symptom of a failure.
//!
//! This is the one place that defines "slow", "failed" and "ended". It reads only the fields that a record stores, so
//! an event that was rebuilt from a store gives the same facts as the line did.
//!
//! ```
//! use klog_filter::{Config, Event, Line, Pipeline, Source, facts};
//!
//! let line = br#"E0511 05:40:11.276594       1 server.go:242] "Leaderelection lost""#;
//! let mut exits = Vec::new();
//! let mut sink = |event: &Event| exits.extend(facts::exit(event).map(|kind| (facts::process(event).component.to_owned(), kind)));
//!
//! let mut pipeline = Pipeline::new(Config::default());
//! pipeline.batch(Source::default(), 0, &mut sink).push(Line::new(line, 1778478011));
//! pipeline.drain(0, &mut sink);
//!
//! assert_eq!(exits, [("kube-scheduler".to_owned(), facts::ExitKind::LostLease)]);
//! ```

mod culprit;
mod line;
mod membership;
mod names;
mod needed;
mod process;
mod request;
mod symptom;
mod time;

pub use crate::signal::STALL_MS;
pub(crate) use culprit::prepare;
pub use line::{Line, line, shorten_middle};
pub use membership::{Link, links};
pub use needed::{NEEDED, Test, is_needed};
pub use process::{API_SERVER, ETCD, ExitKind, Lifecycle, Process, exit, lifecycle, process};
pub use request::{
    RequestFact, SLOW_MS, Source, client, ends_request, has_failed, is_failure, is_failure_status, is_health_check,
    is_routine, is_slow, operation, request,
};
pub use symptom::{Outcome, Sign, Symptom, Target, symptoms};
pub use time::{Millis, Span, count, span};
