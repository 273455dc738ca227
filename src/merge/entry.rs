//! One entry: the lines gathered so far, and what it still expects.
//!
//! An entry that leaves before its end stays behind with no lines, so that its later ones can say what they continue.

use super::line::Line;
use super::{Context, Sink};
use crate::enrich::{Lead, Start};
use crate::parse::header::{Header, Severity};
use crate::parse::line::starts_stack;
use crate::parse::{structured, trace};
use crate::record::Frame;
use crate::stats::Reason;
use crate::text::floor_boundary;

/// Buffers larger than this are not kept for the next entry.
const MAX_IDLE_CAPACITY: usize = 4 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    /// No line can join it.
    #[default]
    Closed,
    /// printf text, which nothing says is over.
    Loose,
    /// A fatal entry or a panic, before its stack.
    Dying,
    Stack,
    /// A `key=<` block is open.
    Block,
    Trace,
    /// A trace in the grammar that may omit `END`.
    OldTrace,
}

impl State {
    /// Whether more lines are known to be on their way.
    pub fn is_unfinished(self) -> bool {
        !matches!(self, Self::Closed | Self::Loose)
    }

    /// Whether a particular line must come to end it.
    pub fn expects_end(self) -> bool {
        matches!(self, Self::Block | Self::Trace)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub frame: Frame,
    pub text: Vec<u8>,
    pub prefix: Vec<u8>,
    /// The time in the first line's prefix.
    pub seconds: Option<i64>,
    pub start: Start,
    pub state: State,
    pub trace_id: Option<u64>,
    pub lead: Lead,
    /// How many lines `text` holds. One of them may be empty, so its length cannot tell.
    pub lines: u32,
    /// The lines held now began inside a stack, or inside a line.
    pub starts_blind: bool,
    /// The text ends inside a line.
    pub is_cut: bool,
    is_fatal: bool,
    pub sequence: u64,
    pub touched: u64,
}

/// Why an entry leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parting {
    /// It has ended, or a line came that rules out any more of it.
    Final,
    /// More of it may still come.
    Early(Reason),
}

impl Entry {
    pub fn is_held(&self) -> bool {
        self.lines > 0
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        if self.is_held() {
            size_of::<Self>() + self.text.len() + self.prefix.len() + self.frame.bytes().len()
        } else {
            0
        }
    }

    /// Readies the entry for a first line that has a header.
    #[inline(always)]
    pub fn open(&mut self, header: Header, line: &[u8], trace_id: Option<u64>) {
        let message = header.message(line);
        self.reset(Start::Header(header), State::Loose, trace_id);
        self.is_fatal = header.severity == Severity::Fatal;
        if trace_id.is_some() {
            self.state = if trace::is_old_head(first_line(message)) { State::OldTrace } else { State::Trace };
        } else if structured::is_structured(message) {
            self.state = self.after_pairs(first_line(message));
        } else if self.is_fatal || message.starts_with(b"Observed a panic") {
            self.state = State::Dying;
        }
    }

    #[inline]
    pub fn reset(&mut self, start: Start, state: State, trace_id: Option<u64>) {
        (self.start, self.state, self.trace_id, self.is_fatal, self.is_cut) = (start, state, trace_id, false, false);
    }

    fn after_pairs(&self, line: &[u8]) -> State {
        match () {
            () if structured::opens_block(line) => State::Block,
            () if self.is_fatal => State::Dying,
            () => State::Closed,
        }
    }

    /// Moves the state past a line other than a header.
    fn pass_over(&mut self, line: &[u8]) {
        self.state = match self.state {
            State::Loose | State::Dying if starts_stack(line) => State::Stack,
            State::Block if structured::closes_block(line).is_some() => self.after_pairs(line),
            State::Trace | State::OldTrace if trace::is_end(line) => State::Closed,
            state => state,
        };
    }

    /// Adds a line. What does not fit in `max_entry_bytes` leaves here; the caller sees to an entry that has closed.
    #[inline(always)]
    pub fn add(&mut self, line: &Line, anchor: &mut Option<i64>, cx: &mut Context<impl Sink>) {
        let limit = cx.config.max_entry_bytes;
        if self.is_held() && self.text.len() + 1 + line.text.len() > limit {
            self.leave(Parting::Early(Reason::EntryBytes), anchor, cx);
        }
        let is_blind = self.state == State::Stack || self.is_cut;
        let first = first_line(line.text);
        if self.is_held() || !matches!(self.start, Start::Header(_)) {
            self.pass_over(first);
        }
        // A record that an earlier stage merged holds several lines.
        if let Some(more) = line.text.get(first.len() + 1..) {
            more.split(|byte| *byte == b'\n').for_each(|line| self.pass_over(line));
        }
        if line.text.len() > limit {
            return self.add_in_parts(line, is_blind, anchor, cx);
        }
        self.append(line, line.text, is_blind, cx);
    }

    #[inline(always)]
    fn append(&mut self, line: &Line, text: &[u8], is_blind: bool, cx: &mut Context<impl Sink>) {
        if self.is_held() {
            self.text.push(b'\n');
        } else {
            line.carrier.copy_to(&mut self.frame);
            self.text.clear();
            self.prefix.clear();
            if !line.prefix.is_empty() {
                self.prefix.extend_from_slice(line.prefix);
            }
            (self.seconds, self.starts_blind, self.sequence) = (line.seconds, is_blind, cx.sequence);
        }
        self.text.extend_from_slice(text);
        (self.lines, self.touched, self.is_cut) = (self.lines + 1, cx.now, false);
    }

    /// The first part gets the fields of the whole line, so that a cut inside it changes none of them.
    #[cold]
    fn add_in_parts(&mut self, line: &Line, mut is_blind: bool, anchor: &mut Option<i64>, cx: &mut Context<impl Sink>) {
        let (mut rest, mut whole) = (line.text, Some(line.text));
        loop {
            let limit = cx.config.max_entry_bytes;
            let length =
                Some(floor_boundary(rest, limit)).filter(|length| *length > 0).unwrap_or(floor_boundary(rest, 4));
            let (part, after) = rest.split_at(length.max(1));
            self.append(line, part, is_blind, cx);
            if after.is_empty() && whole.is_none() {
                return;
            }
            self.is_cut = true;
            self.emit(whole.take(), Parting::Early(Reason::EntryBytes), anchor, cx);
            if after.is_empty() {
                return self.is_cut = false;
            }
            (rest, is_blind) = (after, true);
        }
    }

    /// Hands over the lines held, if there are any. Returns false if they turned out not to be klog.
    #[inline(always)]
    pub fn leave(&mut self, parting: Parting, anchor: &mut Option<i64>, cx: &mut Context<impl Sink>) -> bool {
        !self.is_held() || self.emit(None, parting, anchor, cx)
    }

    #[inline(always)]
    fn emit(
        &mut self,
        whole: Option<&[u8]>,
        parting: Parting,
        anchor: &mut Option<i64>,
        cx: &mut Context<impl Sink>,
    ) -> bool {
        let is_klog = cx.sink.entry(self, whole, parting, anchor);
        (self.lines, self.start) = (0, Start::Continuation);
        is_klog
    }

    /// Gives back the memory of an unusually large entry that has left.
    pub fn shrink(&mut self) {
        if !self.is_held() && self.text.capacity() + self.frame.capacity() + self.prefix.capacity() > MAX_IDLE_CAPACITY
        {
            self.free_buffers();
        }
    }

    pub fn free_buffers(&mut self) {
        (self.text, self.prefix, self.frame) = Default::default();
    }
}

#[inline(always)]
fn first_line(text: &[u8]) -> &[u8] {
    &text[..crate::scan::find_rare(text, b'\n').unwrap_or(text.len())]
}
