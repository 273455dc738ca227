//! What a command implements in order to receive records, from files or from a store.

use klog_filter::{Origin, Sink};
use std::io;

/// One stream of text: a file, a member of an archive, a pipe, or one writer's records in a store.
#[derive(Clone, Debug, Default)]
pub struct Log {
    /// A member's path follows its archive's, after a colon.
    pub path: String,
    /// It was found in a folder or an archive, and so need not be a log at all.
    pub is_found: bool,
    /// When it was last written, in Unix seconds. `None` if its lines are still arriving.
    pub modified: Option<i64>,
    /// The cluster, node and component that its place shows.
    pub origin: Origin,
}

/// What the records are read for. A store sends only those that this takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Report,
    Show,
    Clients,
}

/// Takes the records of one log after another.
pub trait Consumer: Sink {
    /// The next records are this log's.
    fn start(&mut self, log: &Log);

    /// All the lines at hand have been handled. An error ends the reading.
    fn flush(&mut self) -> io::Result<()>;

    /// The input is a pipe or a growing file, and has been silent for a moment.
    fn wait(&mut self) {}
}
