//! What the merger gives: an entry, or a part of one.

use crate::line::{Frame, Unwrapped};
use crate::parse::header::Header;

/// How an entry's text begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    Header(Header),
    /// It is one line, in a format that has an entry a line.
    Whole,
    Crash,
    /// With a trace's later lines, whose header was never seen.
    Orphan,
    /// With more lines of an entry that has left.
    #[default]
    Continuation,
}

/// Why an entry left before its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Timeout,
    Shutdown,
    /// The call ended and nothing may be held.
    NotHeld,
    Group,
    EntryBytes,
    HeldBytes,
    Streams,
    OpenTraces,
}

impl Reason {
    /// The label of each in the metrics, in the order of the variants.
    pub const NAMES: [&str; 8] = [
        "timeout",
        "shutdown",
        "not_held",
        "group",
        "max_entry_bytes",
        "max_held_bytes",
        "max_streams",
        "max_open_traces",
    ];

    /// Whether it cuts off even an entry that was not known to be unfinished.
    pub fn is_limit(self) -> bool {
        matches!(self, Self::EntryBytes | Self::HeldBytes | Self::Streams | Self::OpenTraces)
    }
}

/// How much of an entry this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// It has ended, or a line came that rules out any more of it.
    Whole,
    /// More may follow as continuations. It has a reason if it was released before a line had ended it.
    First(Option<Reason>),
    Later,
}

/// The lines of one entry, or one part of them. They are borrowed from the input unless they had to be joined or held.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub start: &'a Start,
    pub part: Part,
    /// It is longer than `max_entry_bytes` only if it is a single line.
    pub text: &'a [u8],
    pub prefix: &'a [u8],
    /// The record of the first line.
    pub frame: &'a Frame<'a>,
    /// For a line that may turn out to be no entry: what passes through then.
    pub original: &'a [u8],
    pub trace_id: Option<u64>,
    /// How many lines it has.
    pub lines: u32,
    /// For a continuation: it starts inside a stack.
    pub starts_in_stack: bool,
    pub starts_mid_line: bool,
    pub ends_mid_line: bool,
    /// An end that was expected has not come.
    pub is_incomplete: bool,
}

impl<'a> Entry<'a> {
    /// An entry that is all of one line.
    #[inline]
    pub fn of_line(start: &'a Start, line: &'a Unwrapped<'a>) -> Self {
        Self {
            start,
            part: Part::Whole,
            text: line.text,
            prefix: line.prefix,
            frame: &line.frame,
            original: line.original,
            trace_id: None,
            lines: 1,
            starts_in_stack: false,
            starts_mid_line: false,
            ends_mid_line: line.ends_mid_line,
            is_incomplete: false,
        }
    }
}
