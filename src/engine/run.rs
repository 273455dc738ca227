//! Runs of ordinary lines, written straight from the chunk.
//!
//! An entry is normally copied and held, because only the next line can tell that it is over. Here a line is
//! written at once, and stands if the next has a header and the same writer. Otherwise it is taken back.

use super::writer::Writer;
use crate::config::{Config, Envelope, SplitJoined};
use crate::enrich::Ordinary;
use crate::envelope::container;
use crate::parse::{header::Header, line, timestamp::Clock};
use crate::record::{Record, Wrapper};
use crate::text::is_equal;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Whether lines reach the merger as [`Start::read`] sees them, and any can be ordinary. With a user's rules, none is.
pub fn is_possible(config: &Config) -> bool {
    matches!(config.envelope, Envelope::None | Envelope::Cri)
        && config.split_joined != SplitJoined::On
        && config.rules.all().is_empty()
}

/// A whole line with a header, in a record of the same shape as the one before it.
pub struct Start<'c> {
    header: Header,
    text: &'c [u8],
    wrapper: Option<Wrapper<'c>>,
}

impl<'c> Start<'c> {
    /// Reads the first event of `events` into `record`.
    #[inline(always)]
    pub fn read(events: &'c [u8], record: &mut Record<'c>, clock: &mut Clock, config: &Config) -> Option<Self> {
        record.read_like_last(events).filter(|()| !record.has_target)?;
        let (mut text, mut wrapper) = (line::trim(record.text?), None);
        if config.envelope == Envelope::Cri && !record.is_unwrapped() {
            let unwrapped = container::cri(text, clock).filter(|unwrapped| !unwrapped.is_partial)?;
            (text, wrapper) = (line::trim(unwrapped.text), Some(unwrapped.wrapper));
        }
        let header = Header::parse(text).filter(|header| !header.collapsed && text.len() <= config.max_entry_bytes)?;
        Some(Self { header, text, wrapper })
    }

    /// Records of one shape have the same keys, so only this can tell their writers apart.
    #[inline(always)]
    pub fn writer(&self) -> &'c [u8] {
        self.wrapper.as_ref().map_or(&[], |wrapper| wrapper.stream)
    }
}

pub struct Run<'a, 'c> {
    /// The events that have not been handled.
    pub rest: &'a mut &'c [u8],
    pub record: &'a mut Record<'c>,
    pub clock: &'a mut Clock,
    /// The [`Start::writer`] of all its lines.
    pub writer: &'c [u8],
}

impl Run<'_, '_> {
    /// Takes events off `rest` for as long as they are ordinary entries. The line at which that ends, even by a
    /// panic, is taken back and left to the merger.
    #[inline(never)]
    pub fn write(self, out: &mut Writer, anchor: &mut Option<i64>) {
        let Self { rest, record, clock, writer } = self;
        let mut confirmed = out.output.length();
        let _ = catch_unwind(AssertUnwindSafe(|| {
            let (mut next, mut next_anchor, mut written) = (*rest, *anchor, None);
            while let Some(line) = Start::read(next, record, clock, out.config)
                && is_equal(line.writer(), writer)
            {
                (*rest, *anchor, confirmed) = (next, next_anchor, out.output.length());
                if written.is_some() {
                    out.desk.stats.count_entry(written, None);
                }
                super::fault::strike(line.text, b"merge");
                let Some(found) = Ordinary::of(&line.header, line.text, &out.config.rules) else { return };
                match &line.wrapper {
                    None if written.is_some() => out.desk.frame.take_time(record),
                    wrapper => out.desk.frame.fill(record, wrapper.as_ref()),
                }
                let Some(()) = out.write_alone(found, &mut next_anchor) else { return };
                (next, written) = (&next[record.raw.len()..], Some(line.header.severity));
            }
        }));
        out.output.buffer().truncate(confirmed);
    }
}
