//! The fields of one log entry, as a typed value that borrows from the entry's text.
//!
//! An empty string is an unknown value, as `None` is. `docs/fields.md` says what each field means.

mod entry;
mod fields;
mod names;
mod serialize;
mod time;
mod trace;
mod value;
mod visitor;

pub use entry::{Event, Labels, Request};
pub(crate) use fields::FieldSet;
pub use names::{Bottleneck, Cause, Kind, LogFormat, Severity, TraceKind};
pub use time::{Time, TimePrinter};
pub(crate) use trace::When;
pub use trace::{Shares, Step, Trace};
pub use visitor::{Fields, Visitor};
