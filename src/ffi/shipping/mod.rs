//! What keeps lines safe on their way through Fluent Bit, before and after the filter.
//!
//! | Option | Job | File |
//! |---|---|---|
//! | `recover_rotated` | Finds the lines that were rotated away while Fluent Bit was stopped | `recovery.rs` |
//! | `keep_keys`, `output_keys`, `unique_timestamps` | Gives records the keys and times that a store needs | `reshape.rs`, `recent.rs` |
//! | `spool_file` | Takes records to the buffer on disk, or through memory while that is full | `spool.rs` |
//! | `resend_rejected` | Sends again what an output gave up on | `resend.rs` |

mod counters;
mod options;
mod recent;
mod recovery;
mod resend;
mod reshape;
mod rotations;
mod safeguard;
mod spool;
mod tail_db;

pub use options::{HOST_OPTIONS, HostOptions};
pub use reshape::{Records, Reshape};
pub use safeguard::{Safeguard, mark_engine_thread};
pub use spool::Spool;
