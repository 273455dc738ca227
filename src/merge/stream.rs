//! One writer's lines: decides for each which entry it belongs to.

use super::context::Context;
use super::entry::{Entry, Reason, Start};
use super::held::{HeldEntry, State};
use super::options::{Options, SplitJoined};
use super::pending::{KeptLine, Partial, PossibleCrash};
use super::traces::Traces;
use crate::event::Severity;
use crate::line::{KeptFrame, Moment, Unwrapped};
use crate::parse::header::Header;
use crate::parse::line::{LineKind, starts_stack};
use crate::parse::{joined, trace};

/// How many lines may come between the first line of a crash and its first goroutine.
const MAX_CRASH_LINES: usize = 64;
/// The parts of a line are joined up to this length, or `max_entry_bytes` if that is more.
const MAX_JOINED: usize = 2 << 20;
/// An entry is printed in one go, so a line that comes more seconds than this after the last is not part of it.
const MAX_PAUSE: u64 = 10;

/// The entry that the stream's last line belonged to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Last {
    #[default]
    Nothing,
    Plain,
    Trace(u64),
}

#[derive(Debug, Default)]
pub struct Stream {
    /// The last entry that is no trace.
    pub plain: HeldEntry,
    pub traces: Traces,
    pub crash: PossibleCrash,
    pub partial: Option<Box<Partial>>,
    /// The white space between the prefix and the header, which is no part of a later line either.
    pub gap: usize,
    /// The start of a split line has left, so the next text is its rest and cannot start anything.
    is_mid_line: bool,
    last: Last,
    /// The plain entry may be quoting errors in its later lines: it is an error, ends in a colon, or has such lines.
    may_quote: bool,
    /// When the last line came, by the host's clock.
    last_arrived: u64,
    /// The same by its own.
    last_moment: Moment,
}

impl Stream {
    /// The bytes held.
    #[inline]
    pub fn size(&self) -> usize {
        let partial = self.partial.as_ref().map_or(0, |partial| partial.size());
        self.plain.size() + self.traces.bytes() + self.crash.bytes + partial
    }

    pub fn entries(&self) -> impl Iterator<Item = &HeldEntry> {
        self.traces.held().chain(Some(&self.plain).filter(|entry| entry.is_held()))
    }

    /// Takes a line, or a part of one.
    #[inline]
    pub fn push(&mut self, line: &Unwrapped, cx: &mut Context) {
        if line.is_partial || self.partial.is_some() { self.add_part(line, cx) } else { self.take(line, cx) }
    }

    #[inline]
    fn take(&mut self, line: &Unwrapped, cx: &mut Context) {
        if std::mem::take(&mut self.is_mid_line) {
            let line = &Unwrapped { starts_mid_line: true, ..*line };
            return if self.last == Last::Nothing { cx.pass(line) } else { self.add_to_last(line, cx) };
        }
        let is_joined = match cx.options.split_joined {
            SplitJoined::Auto => matches!(line.kind, LineKind::Header(Header { collapsed: true, .. })),
            choice => choice == SplitJoined::On && !line.frame.is_parsed,
        };
        if is_joined { self.take_joined(line, cx) } else { self.route(line, cx) }
    }

    #[inline(never)]
    fn add_part(&mut self, line: &Unwrapped, cx: &mut Context) {
        let partial = self.partial.get_or_insert_with(|| {
            let frame = KeptFrame::new(&line.frame, line.prefix);
            Box::new(Partial { frame, text: Vec::new(), deadline: 0, sequence: cx.sequence })
        });
        partial.text.extend_from_slice(line.original);
        partial.deadline = cx.deadline();
        if !line.is_partial || partial.text.len() > MAX_JOINED.max(cx.options.max_entry_bytes) {
            self.finish_partial(line.is_partial.then_some(Reason::EntryBytes), cx);
        }
    }

    /// Handles the parts as one line. With a reason, the rest of it is still to come.
    pub fn finish_partial(&mut self, early: Option<Reason>, cx: &mut Context) {
        let Some(partial) = self.partial.take() else { return };
        let mut line = Unwrapped::kept(&partial.text, &partial.frame);
        line.kind = cx.output.kind_of(line.text);
        line.ends_mid_line = early.is_some();
        let latest = std::mem::replace(&mut cx.sequence, partial.sequence);
        self.take(&line, cx);
        if let Some(reason) = early {
            self.replay_crash_lines(cx);
            self.is_mid_line = true;
            if self.last == Last::Nothing {
                cx.output.count_early(reason);
            }
            self.with_last(cx, |entry, cx| entry.release(early, cx));
        }
        cx.sequence = cx.sequence.max(latest);
    }

    #[cold]
    fn take_joined(&mut self, line: &Unwrapped, cx: &mut Context) {
        let mut frame = line.frame;
        for text in joined::lines(line.text) {
            let original = if text.len() == line.text.len() { line.original } else { text };
            let kind = cx.output.kind_of(text);
            let ends_mid_line = line.ends_mid_line && text.as_ptr_range().end == line.text.as_ptr_range().end;
            self.route(&Unwrapped { kind, text, original, frame, ends_mid_line, precedes_header: false, ..*line }, cx);
            frame.added_header = 0;
            cx.sequence += 1;
        }
    }

    #[inline]
    fn route(&mut self, line: &Unwrapped, cx: &mut Context) {
        if !self.crash.lines.is_empty() && self.extend_crash(line, cx) {
            return;
        }
        match &line.kind {
            LineKind::Header(header) => self.start_with_header(header, line, cx),
            LineKind::Trace(id) => self.trace_line(*id, line, cx),
            LineKind::Whole if !self.is_in_block() || cx.output.is_entry(line.text) => self.whole_line(line, cx),
            LineKind::Crash if !self.is_in_block() => self.keep_crash_line(line, cx),
            LineKind::Foreign if !self.is_in_block() => self.foreign_line(line, cx),
            LineKind::Headerless { may_continue } if !self.is_in_block() => {
                self.headerless_line(*may_continue, line, cx)
            }
            _ if !line.frame.is_parsed && self.can_continue(line.moment(), cx.now, cx.options) => {
                self.continue_last(line, cx)
            }
            _ => self.foreign_line(line, cx),
        }
    }

    /// Nothing marks the end of printf text, so its pause runs from its first line. Else steady output would join it.
    fn continue_last(&mut self, line: &Unwrapped, cx: &mut Context) {
        let began = self.last_moment;
        self.may_quote = true;
        let is_open_ended = self.last == Last::Plain && self.plain.state == State::OpenEnded;
        self.add_to_last(line, cx);
        if is_open_ended && began.is_written {
            self.last_moment = began;
        }
    }

    fn is_in_block(&self) -> bool {
        self.last == Last::Plain && self.plain.state == State::Block
    }

    /// Whether an unmarked line at `moment` would join the last entry. One that still waits for its end takes a line
    /// however late it is read, since the host may have paused.
    pub fn can_continue(&self, moment: Moment, now: u64, options: &Options) -> bool {
        let last = match self.last {
            Last::Nothing => None,
            Last::Plain => Some(&self.plain),
            Last::Trace(id) => self.traces.get(id),
        };
        let timeout = options.flush_timeout_ms;
        let pause = moment.distance(self.last_moment);
        let is_recent = now.saturating_sub(self.last_arrived) <= timeout && pause <= MAX_PAUSE.max(timeout / 1000 + 1);
        let is_apart = moment.is_written && pause > MAX_PAUSE && !self.is_in_block();
        last.is_some_and(|entry| !is_apart && (is_recent || entry.is_held() && entry.state.is_unfinished()))
    }

    #[inline]
    fn start_with_header(&mut self, header: &Header, line: &Unwrapped, cx: &mut Context) {
        self.end_last(cx);
        self.gap = line.gap.into();
        let start = Start::Header(*header);
        if let Some(id) = trace::starts(header.message(line.text)) {
            let state = State::after_trace_head(header, line.text);
            self.traces.insert(id, cx).open(start, state, Some(id));
            self.last = Last::Trace(id);
            return self.add_to_last(line, cx);
        }
        let state = match State::after_header(header, line.text) {
            State::Closed if line.ends_mid_line => State::OpenEnded,
            state => state,
        };
        let is_over = state == State::Closed || line.precedes_header && !state.expects_end();
        if is_over {
            cx.emit(&Entry::of_line(&start, line));
        } else {
            self.may_quote = header.severity >= Severity::Error
                || line.text.trim_ascii_end().ends_with(b":")
                || crate::scan::find_rare(line.text, b'\n').is_some();
            self.start_plain(start, state, line, cx);
        }
    }

    fn start_plain(&mut self, start: Start, state: State, line: &Unwrapped, cx: &mut Context) {
        self.plain.open(start, state, None);
        self.last = Last::Plain;
        self.add_to_last(line, cx);
    }

    #[inline(never)]
    fn trace_line(&mut self, id: u64, line: &Unwrapped, cx: &mut Context) {
        if self.last != Last::Trace(id) {
            self.end_last(cx);
            if self.traces.get(id).is_none() {
                let state = if trace::is_old_step(line.text) { State::OldTrace } else { State::Trace };
                self.traces.insert(id, cx).open(Start::Orphan, state, Some(id));
                self.gap = line.gap.into();
            }
            self.last = Last::Trace(id);
        }
        self.add_to_last(line, cx);
    }

    #[inline(never)]
    fn whole_line(&mut self, line: &Unwrapped, cx: &mut Context) {
        self.end_last(cx);
        self.gap = line.gap.into();
        cx.emit(&Entry::of_line(&Start::Whole, line));
    }

    /// A program's last words often follow a line of printf text, and are no part of it.
    #[inline(never)]
    fn headerless_line(&mut self, may_continue: bool, line: &Unwrapped, cx: &mut Context) {
        let expects_text = self.may_quote || self.last != Last::Plain || self.plain.state != State::OpenEnded;
        if may_continue && expects_text && !line.frame.is_parsed && self.can_continue(line.moment(), cx.now, cx.options)
        {
            self.continue_last(line, cx);
        } else {
            self.whole_line(line, cx);
        }
    }

    #[inline(never)]
    fn foreign_line(&mut self, line: &Unwrapped, cx: &mut Context) {
        self.end_last(cx);
        cx.pass(line);
    }

    /// A record came that has no line to read. Only an open block outlasts it.
    pub fn interrupt(&mut self, cx: &mut Context) {
        self.replay_crash_lines(cx);
        if !self.is_in_block() {
            self.end_last(cx);
        }
    }

    #[inline(never)]
    fn add_to_last(&mut self, line: &Unwrapped, cx: &mut Context) {
        self.last_arrived = cx.now;
        self.last_moment = line.moment();
        self.with_last(cx, |entry, cx| entry.add(line, cx));
    }

    /// Changes the last entry, and sends it off if it has closed.
    #[inline]
    fn with_last(&mut self, cx: &mut Context, change: impl FnOnce(&mut HeldEntry, &mut Context)) {
        let is_open = match self.last {
            Last::Nothing => false,
            Last::Trace(id) => self.traces.update(id, cx, change),
            Last::Plain => {
                change(&mut self.plain, cx);
                if self.plain.state == State::Closed {
                    self.plain.release(None, cx);
                }
                self.plain.state != State::Closed
            }
        };
        if !is_open {
            self.last = Last::Nothing;
        }
    }

    /// The next line is not the last entry's own. Only a trace that is sure to have an `END` waits on.
    #[inline]
    fn end_last(&mut self, cx: &mut Context) {
        match std::mem::take(&mut self.last) {
            Last::Nothing => {}
            Last::Plain => self.plain.release(None, cx),
            Last::Trace(id) if self.traces.get(id).is_some_and(|entry| entry.state == State::OldTrace) => {
                self.release(Some(id), None, cx);
            }
            Last::Trace(_) => {}
        }
    }

    #[inline(never)]
    fn keep_crash_line(&mut self, line: &Unwrapped, cx: &mut Context) {
        let kept = KeptLine::new(line, cx.now, cx.sequence);
        if self.crash.lines.is_empty() {
            self.crash.deadline = cx.deadline();
            self.gap = line.gap.into();
        }
        self.crash.bytes += kept.size();
        self.crash.lines.push(kept);
        // A record that an earlier filter merged has its stack with it.
        if line.text.split(|byte| *byte == b'\n').any(starts_stack) {
            self.end_last(cx);
            self.plain.open(Start::Crash, State::Stack, None);
            self.last = Last::Plain;
            self.replay_crash_lines(cx);
        }
    }

    /// Adds a line to a possible crash, or finds that there is no crash. Returns whether the line was taken.
    #[cold]
    fn extend_crash(&mut self, line: &Unwrapped, cx: &mut Context) -> bool {
        let follows_crash = self.crash.lines.last().is_some_and(|kept| kept.kind == LineKind::Crash);
        let belongs = matches!(line.kind, LineKind::Unmarked | LineKind::Headerless { may_continue: true })
            || line.kind == LineKind::Crash && follows_crash;
        let is_taken = belongs && self.crash.lines.len() < MAX_CRASH_LINES;
        if is_taken {
            self.keep_crash_line(line, cx)
        } else {
            self.replay_crash_lines(cx)
        }
        is_taken
    }

    /// Handles the lines of a possible crash as unmarked ones. They join the crash if one has been opened.
    pub fn replay_crash_lines(&mut self, cx: &mut Context) {
        let now = cx.now;
        let sequence = cx.sequence;
        for kept in std::mem::take(&mut self.crash).lines {
            cx.now = kept.arrived;
            cx.sequence = kept.sequence;
            let line = kept.line();
            let is_crash = self.last == Last::Plain && self.plain.start == Start::Crash;
            // Without a stack, only the runtime's own words make a panic more than a later line of the last entry.
            let is_quoted = kept.kind == LineKind::Crash
                && !line.text.starts_with(b"panic: runtime error: ")
                && self.can_continue(line.moment(), cx.now, cx.options);
            if !is_crash && !is_quoted && kept.kind != LineKind::Unmarked {
                self.headerless_line(true, &line, cx);
            } else if is_crash || self.can_continue(line.moment(), cx.now, cx.options) {
                self.continue_last(&line, cx);
            } else {
                self.foreign_line(&line, cx);
            }
        }
        cx.now = now;
        cx.sequence = sequence;
    }

    /// Sends off the plain entry, or a trace. With a reason, more of it may still come.
    pub fn release(&mut self, trace_id: Option<u64>, early: Option<Reason>, cx: &mut Context) {
        match trace_id {
            Some(id) => _ = self.traces.update(id, cx, |entry, cx| entry.release(early, cx)),
            None => self.plain.release(early, cx),
        }
    }

    /// Restarts every deadline.
    pub fn postpone(&mut self, now: u64, deadline: u64) {
        self.last_arrived = now;
        self.plain.deadline = deadline;
        self.crash.deadline = deadline;
        self.traces.postpone(deadline);
        self.crash.lines.iter_mut().for_each(|kept| kept.arrived = now);
        self.partial.iter_mut().for_each(|partial| partial.deadline = deadline);
    }

    /// All the text that is held, as lines that would rebuild it. No code that decides about text is run.
    ///
    /// Each comes with a number made from its sequence number and the way in which it is held.
    pub fn held_lines(&self) -> Vec<(u64, Unwrapped<'_>)> {
        let time_of_day = self.last_moment.time_of_day();
        let mut lines = Vec::from_iter(self.entries().map(|entry| {
            let line = Unwrapped { text: &entry.text, time_of_day, ..Unwrapped::kept(&entry.text, &entry.frame) };
            (3 * entry.sequence, line)
        }));
        lines.sort_by_key(|(number, _)| *number);
        lines.extend(self.crash.lines.iter().map(|kept| (3 * kept.sequence + 1, kept.line())));
        lines.extend(self.partial.iter().map(|part| {
            (3 * part.sequence + 2, Unwrapped { is_partial: true, ..Unwrapped::kept(&part.text, &part.frame) })
        }));
        lines.iter_mut().for_each(|(_, line)| line.gap = self.gap as u16);
        lines
    }
}
