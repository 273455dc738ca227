//! What others wrap around a line: container runtimes, journals, log viewers and terminals.

pub mod colour;
pub mod container;
pub mod prefix;
