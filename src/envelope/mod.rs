//! What others wrap around a line: container runtimes, journals, log viewers, terminals and cloud exports.

pub mod container;
pub mod export;
pub mod logrus;
pub mod pasted;
pub mod prefix;
