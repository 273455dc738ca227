//! An entry that is being gathered: its lines so far, and what it still expects.
//!
//! An entry that leaves before its end stays behind with no lines, so that its later ones can say what they continue.

use super::context::Context;
use super::entry::{Entry, Part, Reason, Start};
use crate::event::Severity;
use crate::line::{KeptFrame, Unwrapped};
use crate::parse::header::Header;
use crate::parse::line::starts_stack;
use crate::parse::{structured, trace};

/// Buffers larger than this are not kept for the next entry.
const MAX_IDLE_CAPACITY: usize = 4 << 10;

/// What an entry expects next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    /// No line can join it.
    #[default]
    Closed,
    /// printf text, which nothing says is over.
    OpenEnded,
    /// A fatal entry or a panic, before its stack.
    BeforeStack,
    Stack,
    /// A `key=<` block is open.
    Block,
    Trace,
    /// A trace in the grammar that may omit `END`.
    OldTrace,
}

impl State {
    /// The state after the first line of an entry that has a header and is no trace.
    #[inline]
    pub fn after_header(header: &Header, line: &[u8]) -> Self {
        let message = header.message(line);
        let is_fatal = header.severity == Severity::Fatal;
        if structured::is_structured(message) {
            Self::after_pairs(first_line(message), is_fatal)
        } else if is_fatal || message.starts_with(b"Observed a panic") {
            Self::BeforeStack
        } else {
            Self::OpenEnded
        }
    }

    pub fn after_trace_head(header: &Header, line: &[u8]) -> Self {
        if trace::is_old_head(first_line(header.message(line))) { Self::OldTrace } else { Self::Trace }
    }

    fn after_pairs(line: &[u8], is_fatal: bool) -> Self {
        match () {
            () if structured::opens_block(line) => Self::Block,
            () if is_fatal => Self::BeforeStack,
            () => Self::Closed,
        }
    }

    /// Whether more lines are known to be on their way.
    pub fn is_unfinished(self) -> bool {
        !matches!(self, Self::Closed | Self::OpenEnded)
    }

    /// Whether a particular line must come to end it.
    pub fn expects_end(self) -> bool {
        matches!(self, Self::Block | Self::Trace)
    }
}

#[derive(Debug, Default)]
pub struct HeldEntry {
    pub frame: KeptFrame,
    pub text: Vec<u8>,
    pub start: Start,
    pub state: State,
    pub trace_id: Option<u64>,
    /// How many lines `text` holds. One of them may be empty, so its length cannot tell.
    lines: u32,
    /// The lines held now began inside a stack.
    starts_in_stack: bool,
    starts_mid_line: bool,
    pub ends_mid_line: bool,
    is_fatal: bool,
    /// The place of its first line among all lines.
    pub sequence: u64,
    pub deadline: u64,
}

impl HeldEntry {
    pub fn is_held(&self) -> bool {
        self.lines > 0
    }

    #[inline]
    pub fn size(&self) -> usize {
        if self.is_held() { size_of::<Self>() + self.text.len() + self.frame.size() } else { 0 }
    }

    /// Readies it for an entry's first line.
    #[inline]
    pub fn open(&mut self, start: Start, state: State, trace_id: Option<u64>) {
        self.is_fatal = matches!(start, Start::Header(header) if header.severity == Severity::Fatal);
        self.start = start;
        self.state = state;
        self.trace_id = trace_id;
    }

    /// Moves the state past a line other than a header.
    #[inline]
    fn advance(&mut self, line: &[u8]) {
        self.state = match self.state {
            State::OpenEnded | State::BeforeStack if starts_stack(line) => State::Stack,
            State::Block if structured::closes_block(line).is_some() => State::after_pairs(line, self.is_fatal),
            State::Trace | State::OldTrace if trace::is_end(line) => State::Closed,
            state => state,
        };
    }

    /// Adds a line. What does not fit in `max_entry_bytes` leaves here; the caller sees to an entry that has closed.
    #[inline]
    pub fn add(&mut self, line: &Unwrapped, cx: &mut Context) {
        let limit = cx.options.max_entry_bytes;
        if self.is_held() && self.text.len() + 1 + line.text.len() > limit {
            self.release(Some(Reason::EntryBytes), cx);
        }
        if self.is_held() {
            self.text.push(b'\n');
        } else {
            self.frame.fill(&line.frame, line.prefix);
            self.text.clear();
            self.starts_in_stack = self.state == State::Stack;
            self.starts_mid_line = line.starts_mid_line;
            self.sequence = cx.sequence;
        }
        let first = first_line(line.text);
        if self.is_held() || !matches!(self.start, Start::Header(_)) {
            self.advance(first);
        }
        // A record that an earlier filter merged holds several lines.
        if let Some(more) = line.text.get(first.len() + 1..) {
            more.split(|byte| *byte == b'\n').for_each(|line| self.advance(line));
        }
        self.lines += 1;
        self.deadline = cx.deadline();
        self.ends_mid_line = line.ends_mid_line;
        if line.text.len() > limit {
            // It leaves in one piece, so that its secrets and its fields are found before it is cut.
            self.emit(line.text, None, cx);
            self.forget_lines();
        } else {
            self.text.extend_from_slice(line.text);
        }
    }

    /// Sends off the lines held, if there are any. With a reason, more of them may still come.
    #[inline]
    pub fn release(&mut self, early: Option<Reason>, cx: &mut Context) {
        if self.is_held() {
            self.emit(&self.text, early, cx);
            self.forget_lines();
        }
    }

    fn emit(&self, text: &[u8], early: Option<Reason>, cx: &mut Context) {
        let (frame, prefix) = self.frame.get();
        // Another line of a trace can come after any other, and an over-long line leaves before its entry has ended.
        let may_go_on = self.trace_id.is_some() || text.len() > cx.options.max_entry_bytes;
        let part = match self.start {
            Start::Continuation => Part::Later,
            _ if early.is_some() || may_go_on && self.state != State::Closed => Part::First(early),
            _ => Part::Whole,
        };
        let lacks_end = self.start == Start::Orphan || self.state.expects_end() || self.ends_mid_line;
        cx.emit(&Entry {
            start: &self.start,
            part,
            text,
            prefix,
            frame: &frame,
            original: text,
            trace_id: self.trace_id,
            lines: self.lines,
            starts_in_stack: self.starts_in_stack,
            starts_mid_line: self.starts_mid_line,
            ends_mid_line: self.ends_mid_line,
            is_incomplete: lacks_end && part != Part::Later,
        });
        if let Some(reason) = early.filter(|reason| reason.is_limit() || self.state.expects_end() || self.ends_mid_line)
        {
            cx.output.count_early(reason);
        }
    }

    fn forget_lines(&mut self) {
        self.lines = 0;
        self.start = Start::Continuation;
    }

    /// Gives back the memory of an unusually large entry that has left.
    pub fn shrink(&mut self) {
        if !self.is_held() && self.text.capacity() + self.frame.capacity() > MAX_IDLE_CAPACITY {
            self.free_buffers();
        }
    }

    pub fn free_buffers(&mut self) {
        self.text = Vec::new();
        self.frame = KeptFrame::default();
    }
}

#[inline]
fn first_line(text: &[u8]) -> &[u8] {
    &text[..crate::scan::find_rare(text, b'\n').unwrap_or(text.len())]
}
