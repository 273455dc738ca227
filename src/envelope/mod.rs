//! What others wrap around a line: container runtimes, journals, log viewers and terminals.

pub mod container;
pub mod pasted;
pub mod prefix;
