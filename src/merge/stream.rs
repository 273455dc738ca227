//! One writer's lines: decides for each which entry it belongs to.

use super::entry::{Entry, Parting, State};
use super::line::{Carrier, KeptLine, Line, Verbatim};
use super::traces::Traces;
use super::{Context, Sink};
use crate::config::SplitJoined;
use crate::enrich::Start;
use crate::parse::header::Header;
use crate::parse::line::{LineKind, starts_stack};
use crate::parse::{joined, json, trace};
use crate::record::Frame;
use crate::stats::Reason;

/// How many lines may come between the first line of a crash and its first goroutine.
const MAX_SUSPECTS: usize = 64;
/// The parts of a line are joined up to this length, or `max_entry_bytes` if that is more.
const MAX_JOINED: usize = 2 << 20;

/// The entry that the stream's last line belonged to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Last {
    #[default]
    Nothing,
    Plain,
    Trace(u64),
}

/// The parts so far of a line that the container runtime split.
#[derive(Clone, Debug)]
pub struct Partial {
    frame: Frame,
    text: Vec<u8>,
    pub touched: u64,
    pub sequence: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Stream {
    /// The last entry that is no trace.
    pub plain: Entry,
    pub traces: Traces,
    /// Lines that are a crash if a stack follows.
    pub suspects: Vec<KeptLine>,
    suspect_bytes: usize,
    pub partial: Option<Partial>,
    /// The start of a split line has left, so the next text is its rest and cannot start anything.
    is_mid_line: bool,
    last: Last,
    last_at: u64,
    /// The last date that the stream itself gave.
    anchor: Option<i64>,
}

/// What it takes to write a stream's entries without it.
pub struct Opening<'a> {
    /// The last date that the stream itself gave.
    pub anchor: &'a mut Option<i64>,
    pub traces: &'a Traces,
}

impl Stream {
    /// The bytes held.
    #[inline(always)]
    pub fn size(&self) -> usize {
        let partial = self
            .partial
            .as_ref()
            .map_or(0, |partial| size_of::<Partial>() + partial.text.len() + partial.frame.bytes().len());
        self.plain.size() + self.traces.bytes() + self.suspect_bytes + partial
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.traces.held().chain(Some(&self.plain).filter(|entry| entry.is_held()))
    }

    /// Takes a whole line, or the last part of one.
    #[inline]
    pub fn push(&mut self, line: &Line, cx: &mut Context<impl Sink>) {
        if self.partial.is_some() {
            self.add_part(line, cx);
            return self.finish_partial(None, cx);
        }
        if std::mem::take(&mut self.is_mid_line) {
            return self.rest_of_line(line, cx);
        }
        let is_joined = match cx.config.split_joined {
            SplitJoined::Auto => matches!(line.kind, LineKind::Header(Header { collapsed: true, .. })),
            choice => choice == SplitJoined::On,
        };
        if is_joined { self.push_joined(line, cx) } else { self.route(line, cx) }
    }

    /// Ends the last entry as a line with a header would, for entries that the caller writes itself. Returns `None`,
    /// having done nothing, if earlier text has a claim on the next line.
    #[inline]
    pub fn make_way(&mut self, cx: &mut Context<impl Sink>) -> Option<Opening<'_>> {
        (self.partial.is_none() && !self.is_mid_line && self.suspects.is_empty()).then(|| {
            self.end_last(cx);
            Opening { anchor: &mut self.anchor, traces: &self.traces }
        })
    }

    /// Takes a part of a line that is not its last.
    pub fn push_part(&mut self, line: &Line, cx: &mut Context<impl Sink>) {
        if self.add_part(line, cx) > MAX_JOINED.max(cx.config.max_entry_bytes) {
            self.finish_partial(Some(Reason::EntryBytes), cx);
        }
    }

    fn add_part(&mut self, line: &Line, cx: &mut Context<impl Sink>) -> usize {
        let partial = self.partial.get_or_insert_with(|| {
            let mut frame = Frame::default();
            line.carrier.copy_to(&mut frame);
            Partial { frame, text: Vec::new(), touched: cx.now, sequence: cx.sequence }
        });
        partial.text.extend_from_slice(if let Verbatim::Text(text) = line.verbatim { text } else { line.text });
        partial.touched = cx.now;
        partial.text.len()
    }

    /// Handles the parts as one line. With a reason, the rest of it is still to come.
    pub fn finish_partial(&mut self, early: Option<Reason>, cx: &mut Context<impl Sink>) {
        let Some(Partial { frame, text, sequence, .. }) = self.partial.take() else { return };
        let line = Line::new(&text, Carrier::Kept(&frame), Verbatim::Text(&text));
        let latest = std::mem::replace(&mut cx.sequence, sequence);
        cx.is_mid_line = early.is_some();
        self.push(&line, cx);
        if let Some(reason) = early {
            self.acquit(cx);
            self.is_mid_line = true;
            if self.last == Last::Nothing {
                cx.sink.count_early(reason);
            }
            self.with_last(cx, |entry, anchor, cx| {
                entry.is_cut = true;
                entry.leave(Parting::Early(reason), anchor, cx);
            });
        }
        (cx.sequence, cx.is_mid_line) = (latest, false);
    }

    fn rest_of_line(&mut self, line: &Line, cx: &mut Context<impl Sink>) {
        if self.last == Last::Nothing { cx.sink.pass(line) } else { self.add_to_last(line, cx) }
    }

    #[cold]
    fn push_joined(&mut self, line: &Line, cx: &mut Context<impl Sink>) {
        for text in joined::lines(line.text) {
            let verbatim = if text.len() == line.text.len() { line.verbatim } else { Verbatim::Text(text) };
            self.route(&Line { kind: LineKind::of(text), text, verbatim, ..*line }, cx);
            cx.sequence += 1;
        }
    }

    #[inline]
    fn route(&mut self, line: &Line, cx: &mut Context<impl Sink>) {
        if !self.suspects.is_empty() && self.weigh(line, cx) {
            return;
        }
        let is_in_block = self.last == Last::Plain && self.plain.state == State::Block;
        match line.kind {
            LineKind::Header(header) => self.start_with_header(header, line, cx),
            LineKind::Trace(id) => self.trace_line(id, line, cx),
            LineKind::Json if !is_in_block || json::is_entry(line.text) => self.json_line(line, cx),
            LineKind::Crash if !is_in_block => self.suspect(line, cx),
            LineKind::Foreign if !is_in_block => self.foreign_line(line, cx),
            _ if self.can_continue(cx) => self.add_to_last(line, cx),
            _ => self.foreign_line(line, cx),
        }
    }

    /// An entry that is still waiting for its end takes a line however late.
    fn can_continue(&self, cx: &Context<impl Sink>) -> bool {
        let last = match self.last {
            Last::Nothing => None,
            Last::Plain => Some(&self.plain),
            Last::Trace(id) => self.traces.get(id),
        };
        let is_recent = cx.now.saturating_sub(self.last_at) <= cx.config.flush_timeout_ms;
        last.is_some_and(|entry| is_recent || entry.is_held() && entry.state.is_unfinished())
    }

    #[inline(always)]
    fn start_with_header(&mut self, header: Header, line: &Line, cx: &mut Context<impl Sink>) {
        self.end_last(cx);
        if let Some(id) = trace::starts(header.message(line.text)) {
            self.traces.insert(id, &mut self.anchor, cx).open(header, line.text, Some(id));
            self.last = Last::Trace(id);
            return self.add_to_last(line, cx);
        }
        self.plain.open(header, line.text, None);
        if cx.is_mid_line && self.plain.state == State::Closed {
            self.plain.state = State::Loose;
        }
        self.plain.add(line, &mut self.anchor, cx);
        (self.last, self.last_at) = (Last::Plain, cx.now);
        if self.plain.state == State::Closed {
            self.end_last(cx);
        }
    }

    fn trace_line(&mut self, id: u64, line: &Line, cx: &mut Context<impl Sink>) {
        if self.last != Last::Trace(id) {
            self.end_last(cx);
        }
        if self.traces.get(id).is_none() {
            let state = if trace::is_old_step(line.text) { State::OldTrace } else { State::Trace };
            self.traces.insert(id, &mut self.anchor, cx).reset(Start::Orphan, state, Some(id));
        }
        self.last = Last::Trace(id);
        self.add_to_last(line, cx);
    }

    fn json_line(&mut self, line: &Line, cx: &mut Context<impl Sink>) {
        self.end_last(cx);
        // A line that fits is parsed once, when it leaves.
        if line.text.len() > cx.config.max_entry_bytes && !json::is_entry(line.text) {
            return cx.sink.pass(line);
        }
        self.plain.reset(Start::Json, State::Closed, None);
        self.plain.add(line, &mut self.anchor, cx);
        if !self.plain.leave(Parting::Final, &mut self.anchor, cx) {
            cx.sink.pass(line);
        }
    }

    fn foreign_line(&mut self, line: &Line, cx: &mut Context<impl Sink>) {
        self.end_last(cx);
        cx.sink.pass(line);
    }

    /// A record came that has no line to read. Only an open block outlasts it.
    pub fn interrupt(&mut self, cx: &mut Context<impl Sink>) {
        self.acquit(cx);
        if !(self.last == Last::Plain && self.plain.state == State::Block) {
            self.end_last(cx);
        }
    }

    #[inline]
    fn add_to_last(&mut self, line: &Line, cx: &mut Context<impl Sink>) {
        self.last_at = cx.now;
        self.with_last(cx, |entry, anchor, cx| entry.add(line, anchor, cx));
    }

    /// Changes the last entry, and sends it off if it has closed.
    #[inline]
    fn with_last<S: Sink>(
        &mut self,
        cx: &mut Context<S>,
        change: impl FnOnce(&mut Entry, &mut Option<i64>, &mut Context<S>),
    ) {
        let is_open = match self.last {
            Last::Nothing => false,
            Last::Trace(id) => self.traces.update(id, &mut self.anchor, cx, change),
            Last::Plain => {
                change(&mut self.plain, &mut self.anchor, cx);
                if self.plain.state == State::Closed {
                    self.plain.leave(Parting::Final, &mut self.anchor, cx);
                }
                self.plain.state != State::Closed
            }
        };
        if !is_open {
            self.last = Last::Nothing;
        }
    }

    /// The next line is not the last entry's own. Only a trace that is sure to have an `END` waits on.
    #[inline(always)]
    fn end_last(&mut self, cx: &mut Context<impl Sink>) {
        match std::mem::take(&mut self.last) {
            Last::Nothing => {}
            Last::Plain => _ = self.plain.leave(Parting::Final, &mut self.anchor, cx),
            Last::Trace(id) => self.release_trace_if_old(id, cx),
        }
    }

    fn release_trace_if_old(&mut self, id: u64, cx: &mut Context<impl Sink>) {
        self.traces.update(id, &mut self.anchor, cx, |entry, anchor, cx| {
            if entry.state == State::OldTrace {
                entry.leave(Parting::Final, anchor, cx);
            }
        });
    }

    fn suspect(&mut self, line: &Line, cx: &mut Context<impl Sink>) {
        let kept = KeptLine::new(line, cx.now, cx.sequence);
        self.suspect_bytes += kept.size();
        self.suspects.push(kept);
        // A record that an earlier stage merged has its stack with it.
        if line.text.split(|byte| *byte == b'\n').any(starts_stack) {
            self.convict(cx);
        }
    }

    /// Lets a line decide about the suspects, or join them. Returns whether it was taken.
    #[cold]
    fn weigh(&mut self, line: &Line, cx: &mut Context<impl Sink>) -> bool {
        let follows_crash = || self.suspects.last().is_some_and(|kept| LineKind::of(&kept.text) == LineKind::Crash);
        let belongs = line.kind == LineKind::Unmarked || line.kind == LineKind::Crash && follows_crash();
        let is_taken = belongs && self.suspects.len() < MAX_SUSPECTS;
        if is_taken {
            self.suspect(line, cx)
        } else {
            self.acquit(cx)
        }
        is_taken
    }

    fn convict(&mut self, cx: &mut Context<impl Sink>) {
        self.end_last(cx);
        self.plain.reset(Start::Crash, State::Stack, None);
        self.last = Last::Plain;
        self.replay(cx);
    }

    /// No stack came, so the suspects are ordinary lines.
    pub fn acquit(&mut self, cx: &mut Context<impl Sink>) {
        if !self.suspects.is_empty() {
            self.replay(cx);
        }
    }

    fn replay(&mut self, cx: &mut Context<impl Sink>) {
        let (now, sequence) = (cx.now, cx.sequence);
        self.suspect_bytes = 0;
        for kept in std::mem::take(&mut self.suspects) {
            (cx.now, cx.sequence) = (kept.arrived, kept.sequence);
            let line = kept.as_line(LineKind::Unmarked);
            let is_crash = self.last == Last::Plain && self.plain.start == Start::Crash;
            if is_crash || self.can_continue(cx) { self.add_to_last(&line, cx) } else { self.foreign_line(&line, cx) }
        }
        (cx.now, cx.sequence) = (now, sequence);
    }

    /// Sends off the plain entry, or a trace, though more of it may come.
    pub fn release(&mut self, trace_id: Option<u64>, reason: Reason, cx: &mut Context<impl Sink>) {
        let parting = Parting::Early(reason);
        match trace_id {
            Some(id) => {
                _ = self
                    .traces
                    .update(id, &mut self.anchor, cx, |entry, anchor, cx| _ = entry.leave(parting, anchor, cx))
            }
            None => _ = self.plain.leave(parting, &mut self.anchor, cx),
        }
    }

    /// Restarts every deadline.
    pub fn postpone(&mut self, now: u64) {
        (self.plain.touched, self.last_at) = (now, now);
        self.traces.postpone(now);
        self.suspects.iter_mut().for_each(|kept| kept.arrived = now);
        self.partial.iter_mut().for_each(|partial| partial.touched = now);
    }

    /// Hands over all text as it is, without running the code that decides about it.
    pub fn dump(self, sink: &mut impl Sink) {
        let mut entries: Vec<_> = self.entries().collect();
        entries.sort_by_key(|entry| entry.sequence);
        let plain = entries.iter().map(|entry| (&entry.frame, &entry.text));
        let partial = self.partial.iter().map(|partial| (&partial.frame, &partial.text));
        let mut pass = |frame, text| sink.pass(&Line::new(&[], Carrier::Kept(frame), Verbatim::Text(text)));
        plain.chain(partial).for_each(|(frame, text)| pass(frame, text));
        self.suspects.iter().for_each(|kept| sink.pass(&kept.as_line(LineKind::Unmarked)));
    }
}
