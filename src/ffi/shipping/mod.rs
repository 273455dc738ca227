//! What keeps lines safe on their way through Fluent Bit, before and after the filter.
//!
//! Under an input's `processors:`, an instance with one of three options does that job alone and parses nothing:
//!
//! | Option | Job | File |
//! |---|---|---|
//! | `recover_rotated` | Finds the lines that were rotated away while Fluent Bit was stopped | `recovery.rs` |
//! | `disk_full_fallback` | Sends lines through memory while the buffer's disk is full | `disk_full.rs` |
//! | `resend_rejected` | Sends again what an output gave up on | `resend.rs` |
//!
//! `reshape.rs` gives the filter's records the keys and times that a store needs.

mod counters;
mod disk_full;
mod host_inputs;
mod options;
mod recovery;
mod resend;
mod reshape;
mod rotations;
mod safeguard;
mod tail_db;

pub use host_inputs::mark_engine_thread;
pub use options::{HOST_OPTIONS, HostOptions};
pub use reshape::Reshape;
pub use safeguard::Safeguard;
