//! Stages: all that happens to a record between the merger and the sink, apart from being read. See [`Stages`].

mod collapse;
mod collapse_routine;
mod count;
mod counts;
mod identity;
mod incidents;
mod links;
mod list;
mod member;
mod per_stream;
mod redact;
mod traits;

pub use incidents::Group;
pub use list::Stages;
pub use traits::{Added, Context, Flow, Parsed, Text, Writer};
