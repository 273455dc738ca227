//! Gathers lines into entries, stream by stream. It reads no clock, and knows nothing of what becomes of an entry.
//!
//! Every line that is fed reaches the [`Output`] exactly once: in an entry, or passed through.

mod context;
mod entry;
mod held;
mod merger;
mod options;
mod output;
mod pending;
mod release;
mod stream;
mod traces;

pub use entry::{Entry, Part, Reason, Start};
pub use merger::Merger;
pub use options::{Hold, Options, SplitJoined};
pub use output::{Output, StreamId, StreamKey};
pub use release::Due;
