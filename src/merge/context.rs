//! What a stream needs in order to handle a line or to release what it holds.

use super::entry::Entry;
use super::options::Options;
use super::output::{Output, StreamKey};
use crate::line::Unwrapped;

pub struct Context<'a> {
    pub options: &'a Options,
    pub output: &'a mut dyn Output,
    pub stream: StreamKey<'a>,
    pub now: u64,
    /// The number of the line in hand, among all the lines that the merger has had.
    pub sequence: u64,
}

impl Context<'_> {
    /// When something that is held now has waited long enough.
    pub fn deadline(&self) -> u64 {
        self.now.saturating_add(self.options.flush_timeout_ms)
    }

    #[inline]
    pub fn emit(&mut self, entry: &Entry) {
        self.output.entry(self.stream, entry);
    }

    pub fn pass(&mut self, line: &Unwrapped) {
        self.output.pass(self.stream, line);
    }
}
