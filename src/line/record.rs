//! Records: as a host has them before a pipeline, and as they leave it for a sink.

use super::frame::Frame;
use super::source::Source;
use crate::event::{Event, Labels};
use std::ops::Range;

/// A whole record in its host's encoding, before its line is taken out of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum HostRecord<'a> {
    /// One of Fluent Bit's log events.
    MessagePack {
        /// The event. At the end of a truncated chunk, it is not valid.
        bytes: &'a [u8],
        /// Where the bytes of its line are, which the stages see later as text. Empty if it has no line.
        line: Range<usize>,
    },
    /// A JSON object.
    Json(&'a [u8]),
}

/// Text on its way out, with the record that it came in.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Record<'a> {
    /// An entry's lines, joined by newlines, or a line that passes through.
    pub text: &'a [u8],
    /// False if `keep_original` is off and the event says all that the text did.
    pub keeps_text: bool,
    /// The frame of the first line.
    pub frame: &'a Frame<'a>,
    /// The fields of a line that passes through, if it gets any. An entry has them in its event.
    pub labels: Option<&'a Labels<'a>>,
}

impl<'a> Record<'a> {
    /// `text` may start with a header that was added to it, which does not leave.
    #[inline]
    pub(crate) fn new(text: &'a [u8], keeps_text: bool, frame: &'a Frame<'a>) -> Self {
        Self { text: text.get(frame.added_header.into()..).unwrap_or_default(), keeps_text, frame, labels: None }
    }
}

/// Receives all that leaves a pipeline. Every line that went in is in exactly one record, or in its `repeats`.
pub trait Sink {
    /// Takes an entry. If this panics, the pipeline counts that and hands the text to [`Sink::pass`].
    fn event(&mut self, event: &Event, record: &Record);

    /// Takes a line that is in none of the formats.
    fn pass(&mut self, record: &Record);

    /// Says which source the next records belong to. Only a sink with several sources needs to know.
    fn select(&mut self, _source: Source) {}
}

/// A closure is a sink for the entries alone.
impl<F: FnMut(&Event)> Sink for F {
    fn event(&mut self, event: &Event, _: &Record) {
        self(event);
    }

    fn pass(&mut self, _: &Record) {}
}
