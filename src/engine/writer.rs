//! Makes records of what the merger hands over, and counts them.

use super::output::Output;
use crate::config::Config;
use crate::enrich::{Basics, Calendar, Ordinary, Reading, Start, Text, limits};
use crate::envelope::container::event_seconds;
use crate::merge::{Carrier, Entry, Line, Parting, Sink, Verbatim};
use crate::msgpack::Append;
use crate::output;
use crate::record::Frame;
use crate::stats::{Reason, Stats};
use crate::text::lossy;
use bumpalo::Bump;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A buffer that has grown past this is not kept.
const MAX_IDLE_BYTES: usize = 1 << 20;

/// What writing keeps from call to call.
#[derive(Debug)]
pub struct Desk {
    pub stats: Stats,
    pub arena: Bump,
    pub calendar: Calendar,
    pub frame: Frame,
    /// Encoded.
    pub target_key: Vec<u8>,
}

impl Desk {
    pub fn new(config: &Config) -> Self {
        let mut target_key = Vec::new();
        target_key.put_str(config.keys.target.as_bytes());
        let (stats, calendar) = (Stats::new(config.rules.classes()), Calendar::new(config.timezone.clone()));
        Self { stats, arena: Bump::with_capacity(16 << 10), calendar, frame: Frame::default(), target_key }
    }

    /// Gives back the memory that an unusually large entry took.
    #[inline]
    pub fn tidy(&mut self) {
        recycle(&mut self.arena);
        if self.frame.capacity() > MAX_IDLE_BYTES {
            self.frame = Frame::default();
        }
    }
}

/// Empties an arena for its next use.
#[inline]
pub fn recycle(arena: &mut Bump) {
    arena.reset();
    if arena.chunk_capacity() > MAX_IDLE_BYTES {
        *arena = Bump::new();
    }
}

pub struct Writer<'a> {
    pub output: Output<'a>,
    pub desk: &'a mut Desk,
    pub config: &'a Config,
}

impl Writer<'_> {
    /// Passes events that have no line to read.
    #[inline]
    pub fn pass_event(&mut self, event: &[u8]) {
        self.desk.stats.passed_through += 1;
        self.output.pass(event);
    }

    /// Takes the short path, if the entry allows it.
    #[inline(always)]
    fn write_ordinary(&mut self, entry: &mut Entry, parting: Parting, anchor: &mut Option<i64>) -> Option<()> {
        let (Desk { stats, arena, calendar, target_key, .. }, config) = (&mut *self.desk, self.config);
        let Entry { start: Start::Header(header), is_cut: false, frame, text, prefix, seconds, lead, .. } = entry
        else {
            return None;
        };
        if !prefix.is_empty() || frame.bytes().len() > limits::SMALL {
            return None;
        }
        let found = Ordinary::of(header, text[..].into(), &config.rules)?.placed(
            calendar,
            anchor,
            seconds.unwrap_or(frame.seconds),
        );
        let out = begin_record((frame, text), found.time, false, target_key, config, &mut self.output);
        output::write_ordinary(&found, calendar, out);
        stats.count_entry(Some(header.severity), None);
        if parting != Parting::Final {
            lead.remember(&Basics { time: found.time, ..Basics::of(header, lossy(text, arena)) });
        }
        Some(())
    }

    #[inline(never)]
    fn write(
        &mut self,
        entry: &mut Entry,
        whole: Option<&[u8]>,
        parting: Parting,
        anchor: &mut Option<i64>,
    ) -> Option<()> {
        let Desk { stats, arena, calendar, target_key, .. } = &mut *self.desk;
        let (config, is_continued) = (self.config, matches!(entry.start, Start::Continuation));
        let text = Text {
            start: entry.start,
            bytes: whole.filter(|_| !is_continued).unwrap_or(&entry.text),
            prefix: &entry.prefix,
            trace_id: entry.trace_id,
            is_blind: entry.starts_blind,
            seconds: entry.seconds.unwrap_or(entry.frame.seconds),
        };
        let is_remembered = !is_continued && (parting != Parting::Final || entry.trace_id.is_some());
        let out = &mut self.output;
        recycle(arena);
        let mut reading = Reading::new(arena, &config.rules);
        reading.read(&text, calendar, anchor)?;
        let facts = &mut reading.facts;
        if is_continued {
            (facts.basics, facts.continued) = (entry.lead.repeat(arena), true);
        } else {
            facts.incomplete =
                entry.start == Start::Orphan || entry.state.expects_end() || entry.is_cut && whole.is_none();
        }
        limits::fit(facts, text.bytes.len(), [&entry.text, entry.frame.bytes()]);
        let needs_text = facts.needs_text || facts.incomplete || facts.continued || facts.truncated || entry.is_cut;
        output::write(
            facts,
            calendar,
            begin_record((&entry.frame, &entry.text), facts.basics.time, needs_text, target_key, config, out),
        );
        if !is_continued {
            stats.count_entry(facts.basics.severity, facts.verdict.map(|verdict| verdict.index));
        }
        if is_remembered {
            entry.lead.remember(&facts.basics);
        }
        Some(())
    }
}

/// Writes an entry's record up to the value of the target key.
#[inline(always)]
fn begin_record<'a>(
    (frame, text): (&Frame, &[u8]),
    time: Option<i64>,
    needs_text: bool,
    target_key: &[u8],
    config: &Config,
    output: &'a mut Output,
) -> &'a mut Vec<u8> {
    let out = output.buffer();
    frame.write(out, (config.keep_original || needs_text).then_some(text), own_time(time, config), 1);
    out.put_short(target_key);
    out
}

/// The event time that replaces a record's, if any does.
#[inline(always)]
pub fn own_time(micros: Option<i64>, config: &Config) -> Option<(u32, u32)> {
    let micros = micros.filter(|_| config.set_timestamp)?;
    Some((event_seconds(micros.div_euclid(1_000_000))?, micros.rem_euclid(1_000_000) as u32 * 1000))
}

impl Sink for Writer<'_> {
    #[inline]
    fn entry(&mut self, entry: &mut Entry, whole: Option<&[u8]>, parting: Parting, anchor: &mut Option<i64>) -> bool {
        let mark = self.output.length();
        let written = catch_unwind(AssertUnwindSafe(|| {
            super::fault::strike(whole.unwrap_or(&entry.text), b"enrich");
            self.write_ordinary(entry, parting, anchor).or_else(|| self.write(entry, whole, parting, anchor))
        }));
        match written {
            Ok(None) => return false,
            Ok(Some(())) => {}
            // The lines still leave, without fields.
            Err(_) => {
                self.desk.stats.panics += 1;
                let out = self.output.buffer();
                out.truncate(mark);
                entry.frame.write(out, Some(&entry.text), None, 0);
            }
        }
        self.desk.stats.lines_merged += u64::from(entry.lines - 1);
        if let Parting::Early(reason) = parting
            && (reason.is_limit() || entry.state.expects_end() || entry.is_cut)
        {
            self.count_early(reason);
        }
        true
    }

    #[inline]
    fn pass(&mut self, line: &Line) {
        self.desk.stats.passed_through += 1;
        match (line.verbatim, line.carrier) {
            (Verbatim::Event(event), _) => self.output.pass(event),
            (Verbatim::Text(text), Carrier::Kept(frame)) => frame.write(self.output.buffer(), Some(text), None, 0),
            (Verbatim::Text(text), carrier) => {
                carrier.copy_to(&mut self.desk.frame);
                self.desk.frame.write(self.output.buffer(), Some(text), None, 0);
            }
        }
    }

    fn count_early(&mut self, reason: Reason) {
        self.desk.stats.count_early(reason);
    }
}
