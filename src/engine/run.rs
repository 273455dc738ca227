//! Runs of short entries that lie whole in one chunk, written straight from it.
//!
//! An entry is normally copied and held, because only a later line can tell that it is over. Here that line is at
//! hand. Whatever is less plain than one line with a header, or a trace with nothing between its lines, ends the
//! run and is left to the merger.

use super::lines::{Line, Lines};
use super::sites::Sites;
use super::writer::{Desk, Writer, own_time, recycle};
use crate::config::{Config, Envelope, SplitJoined};
use crate::enrich::{Ordinary, Reading, Start, Text, limits::SMALL};
use crate::merge::{Merger, Opening};
use crate::msgpack::Append;
use crate::output;
use crate::parse::{header::Header, structured, timestamp::Clock, trace};
use crate::record::{Mould, Record};
use crate::scan::{self, Roomy};
use crate::text::is_equal;
use memchr::memchr;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Whether lines reach the merger as [`Lines::read`] sees them, and it would send no entry of a run off early.
/// Where a chunk ends must not change a record.
pub fn is_possible(merger: &Merger, config: &Config) -> bool {
    matches!(config.envelope, Envelope::None | Envelope::Cri)
        && config.split_joined != SplitJoined::On
        && merger.has_room(2 * SMALL, config)
}

/// What runs keep from call to call.
#[derive(Debug, Default)]
pub struct Kept {
    sites: Sites,
    mould: Mould,
    /// The lines of a trace, joined.
    trace: Vec<u8>,
}

pub struct Run<'a, 'c, const IS_CRI: bool> {
    /// The events that have not been handled.
    rest: &'a mut &'c [u8],
    lines: Lines<'a, 'c, IS_CRI>,
    kept: &'a mut Kept,
    /// No fields made from this much text can reach a limit.
    max_length: usize,
}

impl<'a, 'c, const IS_CRI: bool> Run<'a, 'c, IS_CRI> {
    /// `None` unless `rest` starts with a header, in an event with the shape of `last`, and has more after it.
    #[inline(always)]
    pub fn new(
        rest: &'a mut &'c [u8],
        last: &Record<'c>,
        (clock, kept): (&'a mut Clock, &'a mut Kept),
        out: &mut Writer,
    ) -> Option<Self> {
        // A record's other keys, with an envelope's, count towards the limits too.
        let shape = last.shape.filter(|shape| !last.has_target && shape.len() <= SMALL / 2)?;
        let mut lines = Lines::new(shape, clock);
        let first = lines.read(rest).filter(|first| !first.event.after.is_empty())?;
        kept.sites.parse(first.text)?;
        kept.mould.fit(last, first.wrapper.as_ref(), &mut out.desk.frame);
        Some(Self { rest, lines, kept, max_length: SMALL.min(out.config.max_entry_bytes) })
    }

    /// The envelope's stream, or nothing.
    pub fn writer(&self) -> &'c [u8] {
        self.lines.writer()
    }

    /// Takes events off the chunk for as long as it can. What is written for the entry at which that ends, even by
    /// a panic, is taken back.
    #[inline(never)]
    pub fn write(mut self, writer: &mut Writer, opening: Opening) {
        let (desk, config, out) = (&mut *writer.desk, writer.config, writer.output.buffer());
        let mut confirmed = out.len();
        let _ = catch_unwind(AssertUnwindSafe(|| self.write_entries(desk, config, opening, out, &mut confirmed)));
        out.truncate(confirmed);
    }

    /// An ordinary line is written at once, and stands if the next has a header. That spares reading each twice.
    #[inline(always)]
    fn write_entries(
        &mut self,
        desk: &mut Desk,
        config: &Config,
        mut opening: Opening,
        out: &mut Vec<u8>,
        confirmed: &mut usize,
    ) -> Option<()> {
        let (mut next, mut anchor, mut unconfirmed) = (*self.rest, *opening.anchor, None);
        loop {
            let line = self.lines.read(next)?;
            let (stamp, site) = self.kept.sites.parse(line.text)?;
            let header = &site.header;
            (*self.rest, *opening.anchor, *confirmed) = (next, anchor, out.len());
            if unconfirmed.is_some() {
                desk.stats.count_entry(unconfirmed.take(), None);
            }
            if header.collapsed || line.text.len() > self.max_length {
                return None;
            }
            super::fault::strike(line.text, b"merge");
            super::fault::strike(line.text, b"enrich");
            if Ordinary::of(header, Roomy::within(next, line.text), &config.rules).is_some() {
                let message = Some(header.message(line.text)).filter(|message| !message.is_empty())?;
                let time = desk.calendar.spell(&stamp, &mut anchor, line.seconds())?;
                let micros = config.set_timestamp.then(|| desk.calendar.place(&stamp, &mut anchor, line.seconds()));
                let (text, own) = (config.keep_original.then_some(line.text), own_time(micros.flatten(), config));
                self.kept.mould.write(out, (&line.event, line.wrapper.as_ref()), text, own);
                out.put_short(&desk.target_key);
                site.form.write(&time, message, out);
                (next, unconfirmed) = (line.event.after, Some(header.severity));
            } else {
                let header = Header { stamp, ..*header };
                next = self.write_in_full(header, line, desk, config, &mut opening, out)?;
                (*self.rest, anchor, *confirmed) = (next, *opening.anchor, out.len());
            }
        }
    }

    /// Writes and counts the entry that starts with `first`, and returns the events after it.
    #[inline(never)]
    fn write_in_full(
        &mut self,
        header: Header,
        first: Line<'c>,
        desk: &mut Desk,
        config: &Config,
        opening: &mut Opening,
        out: &mut Vec<u8>,
    ) -> Option<&'c [u8]> {
        let trace_id = trace::starts(header.message(first.text));
        let (after, more) = match trace_id {
            Some(id) if !opening.traces.has_room_for(id) => return None,
            Some(_) => self.join_trace(&header, &first)?,
            None => (self.after_one_line(&header, &first)?, 0),
        };
        let bytes = if more > 0 { &self.kept.trace } else { first.text };
        let (start, seconds) = (Start::Header(header), first.seconds());
        let text = Text { start, bytes, prefix: &[], trace_id, is_blind: false, seconds };
        recycle(&mut desk.arena);
        let (mut reading, mut anchor) = (Reading::new(&desk.arena, &config.rules), *opening.anchor);
        reading.read(&text, &mut desk.calendar, &mut anchor)?;
        let facts = &reading.facts;
        // A record that an earlier stage merged has lines of its own, any of which may end the trace.
        if facts.trace.as_ref().is_some_and(|trace| trace.newlines as u64 != more) {
            return None;
        }
        let kept = (config.keep_original || facts.needs_text || facts.truncated).then_some(bytes);
        self.kept.mould.write(out, (&first.event, first.wrapper.as_ref()), kept, own_time(facts.basics.time, config));
        out.put_short(&desk.target_key);
        output::write(facts, &mut desk.calendar, out);
        desk.stats.count_entry(facts.basics.severity, facts.verdict.map(|verdict| verdict.index));
        desk.stats.lines_merged += more;
        *opening.anchor = anchor;
        Some(after)
    }

    /// The events after `line`, if it is an entry by itself and no line in it can open a block.
    fn after_one_line(&mut self, header: &Header, line: &Line<'c>) -> Option<&'c [u8]> {
        let message = header.message(line.text);
        if message.starts_with(b"\"") && (structured::opens_block(message) || memchr(b'\n', message).is_some()) {
            return None;
        }
        let next = self.lines.read(line.event.after)?;
        self.kept.sites.parse(next.text).map(|_| line.event.after)
    }

    /// Joins the lines from `head` to its trace's `END`. Returns the events after them, and how many lines joined.
    fn join_trace(&mut self, header: &Header, head: &Line<'c>) -> Option<(&'c [u8], u64)> {
        let (message, text) = (header.message(head.text), &mut self.kept.trace);
        let mark = &message[..=scan::find(message, b':')?];
        text.clear();
        text.extend_from_slice(head.text);
        let (mut after, mut more) = (head.event.after, 0);
        loop {
            let line = self.lines.read(after).filter(|line| text.len() + line.text.len() < self.max_length)?;
            let (_, body) = line.text.split_at_checked(mark.len()).filter(|(start, _)| is_equal(start, mark))?;
            super::fault::strike(line.text, b"merge");
            text.push(b'\n');
            text.extend_from_slice(line.text);
            (after, more) = (line.event.after, more + 1);
            if trace::is_end_body(body) {
                return Some((after, more));
            }
        }
    }
}
