//! The front for Fluent Bit's log events: `[[time, metadata], body]`, or the legacy `[time, body]`, in MessagePack.

#[cfg(feature = "ffi")]
mod changes;
mod encode;
mod engine;
mod outbox;
mod parsed;
mod read;
mod save;
mod saved;
mod write;

#[cfg(feature = "ffi")]
pub use changes::Changes;
pub use engine::{Engine, Host, Outcome};
