//! All that the merger knows of what comes after it.

use super::entry::{Entry, Reason};
use crate::line::Unwrapped;
use crate::parse::line::LineKind;

/// A small number that stands for a stream until that is removed.
pub type StreamId = usize;

/// Names a stream.
#[derive(Clone, Copy, Debug)]
pub struct StreamKey<'a> {
    pub id: StreamId,
    /// The encoded source, then what tells its writers apart.
    pub bytes: &'a [u8],
}

/// Takes what leaves the merger, and tells it what a line is.
pub trait Output {
    /// The kind of a line that the merger has joined or split itself.
    fn kind_of(&self, text: &[u8]) -> LineKind;

    /// Whether a line of the kind [`LineKind::Whole`] really is an entry.
    fn is_entry(&self, text: &[u8]) -> bool;

    fn entry(&mut self, stream: StreamKey, entry: &Entry);

    /// Takes a line that is no part of an entry.
    fn pass(&mut self, stream: StreamKey, line: &Unwrapped);

    /// Counts an entry or a line that left before its end.
    fn count_early(&mut self, reason: Reason);

    fn count_panic(&mut self);
}
