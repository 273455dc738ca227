//! Makes records of what the merger hands over, and counts them.

use super::output::Output;
use crate::config::Config;
use crate::enrich::{Calendar, Reading, Start, Text, limits};
use crate::envelope::container::event_seconds;
use crate::merge::{Carrier, Entry, Line, Parting, Sink, Verbatim};
use crate::msgpack::Append;
use crate::record::Frame;
use crate::stats::{Reason, Stats};
use bumpalo::Bump;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// An arena that has grown past this is not kept.
const MAX_IDLE_ARENA: usize = 1 << 20;

/// What writing keeps from call to call.
#[derive(Debug)]
pub struct Desk {
    pub stats: Stats,
    arena: Bump,
    calendar: Calendar,
    frame: Frame,
    target_key: Vec<u8>,
}

impl Desk {
    pub fn new(config: &Config) -> Self {
        let mut target_key = Vec::new();
        target_key.put_str(config.keys.target.as_bytes());
        let (stats, calendar) = (Stats::new(config.rules.classes()), Calendar::new(config.timezone.clone()));
        Self { stats, arena: Bump::with_capacity(16 << 10), calendar, frame: Frame::default(), target_key }
    }
}

/// Empties an arena for its next use.
#[inline]
pub fn recycle(arena: &mut Bump) {
    arena.reset();
    if arena.chunk_capacity() > MAX_IDLE_ARENA {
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

    #[inline]
    fn write(
        &mut self,
        entry: &mut Entry,
        whole: Option<&[u8]>,
        parting: Parting,
        anchor: &mut Option<i64>,
    ) -> Option<()> {
        let Desk { stats, arena, calendar, target_key, .. } = &mut *self.desk;
        let is_continued = entry.start == Start::Continuation;
        let text = Text {
            start: entry.start,
            bytes: whole.filter(|_| !is_continued).unwrap_or(&entry.text),
            prefix: &entry.prefix,
            trace_id: entry.trace_id,
            is_blind: entry.starts_blind,
            seconds: entry.seconds.unwrap_or(entry.frame.seconds),
        };
        super::fault::strike(text.bytes, b"enrich");
        let mut reading = Reading::new(arena, &self.config.rules);
        reading.read(&text, calendar, anchor)?;
        let facts = &mut reading.facts;
        if is_continued {
            entry.lead.repeat(facts, arena);
        } else {
            facts.incomplete =
                entry.start == Start::Orphan || entry.state.expects_end() || entry.is_cut && whole.is_none();
            if parting != Parting::Final || entry.trace_id.is_some() {
                entry.lead.remember(facts);
            }
        }
        limits::fit(facts, text.bytes.len(), [&entry.text, entry.frame.bytes()]);

        let needs_text = facts.needs_text || facts.incomplete || facts.continued || facts.truncated || entry.is_cut;
        let time = facts.time.filter(|_| self.config.set_timestamp).and_then(|micros| {
            Some((event_seconds(micros.div_euclid(1_000_000))?, micros.rem_euclid(1_000_000) as u32 * 1000))
        });
        let out = self.output.buffer();
        entry.frame.write(out, (self.config.keep_original || needs_text).then_some(&entry.text), time, 1);
        out.extend_from_slice(target_key);
        crate::output::write(facts, calendar, out);

        if !is_continued {
            stats.count_entry(facts.severity, facts.verdict.map(|verdict| verdict.index));
        }
        Some(())
    }
}

impl Sink for Writer<'_> {
    #[inline]
    fn entry(&mut self, entry: &mut Entry, whole: Option<&[u8]>, parting: Parting, anchor: &mut Option<i64>) -> bool {
        let mark = self.output.length();
        let written = catch_unwind(AssertUnwindSafe(|| self.write(entry, whole, parting, anchor)));
        recycle(&mut self.desk.arena);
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
