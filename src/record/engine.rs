//! A pipeline for chunks of Fluent Bit log events: a chunk and the time go in, a chunk comes out.

use super::outbox::Outbox;
use super::read::{Events, Found};
use super::write::{Encoding, Writer};
use crate::config::Config;
use crate::engine::{Batch, Pipeline};
use crate::line::{Frame, HostRecord, Source};
use crate::merge::{Due, Hold, Reason};
use crate::msgpack::{Append, Reader};
use crate::stats::Stats;
use bumpalo::Bump;
use foldhash::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What became of a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Outcome {
    /// The chunk goes on as it is. Nothing was written.
    Unchanged,
    /// What was written replaces the chunk. That can be nothing, if all its lines are held.
    Rewritten,
}

/// Takes the records that leave between the calls of [`Engine::process`].
pub trait Host {
    /// False while a source is paused. Its entries then stay held and wait anew, so that backpressure cuts none.
    fn is_ready(&mut self, source: Source) -> bool;

    /// Takes a chunk of log events, or returns false to have it offered again.
    fn deliver(&mut self, source: Source, records: &[u8]) -> bool;
}

/// A host that only knows by trying.
struct Deliver<F>(F);

impl<F: FnMut(Source, &[u8]) -> bool> Host for Deliver<F> {
    fn is_ready(&mut self, _: Source) -> bool {
        true
    }

    fn deliver(&mut self, source: Source, records: &[u8]) -> bool {
        self.0(source, records)
    }
}

/// An arena that has grown past this is not kept.
const MAX_IDLE_BYTES: usize = 1 << 20;

/// Merges and enriches. It does no I/O and reads no clock: times are milliseconds on any clock that never goes back.
#[derive(Debug)]
pub struct Engine {
    pub(super) config: Config,
    pub(super) pipeline: Pipeline,
    pub(super) outbox: Outbox,
    pub(super) encoding: Encoding,
    /// Scratch for the name of a record's writer.
    writer_name: Vec<u8>,
    /// Holds the text that is made from one chunk's records.
    arena: Bump,
    may_hold: bool,
    has_seen_group: bool,
}

impl Engine {
    /// An engine that holds nothing yet.
    pub fn new(config: Config) -> Self {
        Self {
            pipeline: Pipeline::new(config.clone()),
            encoding: Encoding::new(&config),
            config,
            outbox: Outbox::default(),
            writer_name: Vec::new(),
            arena: Bump::new(),
            may_hold: true,
            has_seen_group: false,
        }
    }

    /// Takes a chunk of Fluent Bit log events and appends to `out` the events that are ready.
    ///
    /// It does not panic, and what it cannot read passes through unchanged.
    pub fn process(&mut self, source: Source, chunk: &[u8], now: u64, out: &mut Vec<u8>) -> Outcome {
        let earlier = self.outbox.take(source);
        self.process_after(earlier, source, chunk, now, out)
    }

    /// As [`Engine::process`], for a host that would drop the result. That waits instead, within `max_held_bytes`.
    #[cfg(feature = "ffi")]
    pub(crate) fn process_for_later(&mut self, source: Source, chunk: &[u8], now: u64, out: &mut Vec<u8>) -> Outcome {
        let outcome = self.process_after(None, source, chunk, now, out);
        let ready = if outcome == Outcome::Rewritten { &out[..] } else { chunk };
        if self.outbox.bytes() + ready.len() > self.config.merge.max_held_bytes {
            return outcome;
        }
        self.outbox.add(source, ready);
        out.clear();
        Outcome::Rewritten
    }

    /// `earlier` are records that leave first.
    fn process_after(
        &mut self,
        earlier: Option<Vec<u8>>,
        source: Source,
        chunk: &[u8],
        now: u64,
        out: &mut Vec<u8>,
    ) -> Outcome {
        let hold = match () {
            () if !self.may_hold => (Hold::None, Reason::NotHeld),
            // While the host takes no deliveries, holding less keeps the outbox from growing.
            () if self.outbox.bytes() > self.config.merge.max_held_bytes => (Hold::None, Reason::HeldBytes),
            () => (self.config.hold, Reason::NotHeld),
        };
        self.pipeline.hold = hold;
        self.arena.reset();
        if self.arena.chunk_capacity() > MAX_IDLE_BYTES {
            self.arena = Bump::new();
        }
        let mut writer = Writer::new(&mut self.encoding, out).with_outbox(Some(source), &mut self.outbox);
        writer.replace(chunk, earlier.as_deref());
        let mut rest = chunk;
        let read = catch_unwind(AssertUnwindSafe(|| {
            let mut batch = self.pipeline.batch(source, now, &mut writer);
            let mut events = Events::new(&self.config, &self.arena, &mut self.writer_name);
            while let Some(found) = events.read(rest) {
                let length = events.raw.len();
                let found = if events.is_like_last { found } else { prepare(found, &mut events, &mut batch) };
                self.has_seen_group |= matches!(found, Found::GroupStart | Found::GroupEnd);
                push(found, &events, hold, &mut batch);
                rest = &rest[length..];
            }
        }));
        if !rest.is_empty() {
            push_finished(rest, &mut self.pipeline.batch(source, now, &mut writer));
        }
        self.pipeline.stats_mut().panics += u64::from(read.is_err());
        if writer.finish() { Outcome::Rewritten } else { Outcome::Unchanged }
    }

    /// When [`Engine::expire`] next has something to deliver.
    pub fn next_deadline(&self) -> Option<u64> {
        (self.outbox.bytes() > 0).then_some(0).or_else(|| self.pipeline.next_deadline())
    }

    /// Offers `deliver` the entries that have waited too long, as one chunk for each source. A needless call is harmless.
    ///
    /// What `deliver` refuses, by returning false, is offered again at the next call. Until it is taken, the other
    /// entries of its source stay held and wait anew: the rest of them may be unread for the same reason.
    pub fn expire(&mut self, now: u64, deliver: impl FnMut(Source, &[u8]) -> bool) {
        self.offer(Due::By(now), now, &mut Deliver(deliver));
    }

    /// Offers `deliver` everything that is held, as at the end of the input. What it refuses stays in the engine.
    pub fn drain(&mut self, now: u64, deliver: impl FnMut(Source, &[u8]) -> bool) {
        self.offer(Due::All, now, &mut Deliver(deliver));
    }

    /// As [`Engine::expire`], for a host that knows beforehand which of its inputs are paused.
    pub fn expire_to(&mut self, now: u64, host: &mut impl Host) {
        self.offer(Due::By(now), now, host);
    }

    /// As [`Engine::drain`], for such a host.
    pub fn drain_to(&mut self, now: u64, host: &mut impl Host) {
        self.offer(Due::All, now, host);
    }

    fn offer(&mut self, due: Due, now: u64, host: &mut impl Host) {
        self.outbox.start_round();
        self.outbox.offer(&mut |source, records| host.deliver(source, records));
        let refused: HashSet<Vec<u8>> = self.outbox.batches().into_iter().map(|(source, _)| source.into()).collect();
        let is_ready = |source: Source| !refused.contains(&source.encoded()) && host.is_ready(source);
        let mut records = Vec::new();
        let mut writer = Writer::new(&mut self.encoding, &mut records).with_outbox(None, &mut self.outbox);
        self.pipeline.release(due, now, is_ready, &mut writer);
        writer.finish();
        self.outbox.offer(&mut |source, records| host.deliver(source, records));
    }

    /// From now on, acts as with `hold none`. What is held already stays until it is drained.
    pub fn stop_holding(&mut self) {
        self.may_hold = false;
    }

    /// Undoes [`Engine::stop_holding`].
    pub fn resume_holding(&mut self) {
        self.may_hold = true;
    }

    /// Whether anything can be held from one call to the next.
    pub fn can_hold(&self) -> bool {
        self.may_hold && self.config.hold != Hold::None
    }

    /// Whether a chunk had record groups, inside which nothing is held.
    pub fn has_seen_group(&self) -> bool {
        self.has_seen_group
    }

    /// The pipeline inside it, for [`Pipeline::set_wall_clock`] and for saving and restoring incidents.
    pub fn pipeline_mut(&mut self) -> &mut Pipeline {
        &mut self.pipeline
    }

    /// The same for reading.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// The counters.
    pub fn stats(&self) -> &Stats {
        self.pipeline.stats()
    }

    #[cfg(feature = "ffi")]
    pub(crate) fn count_panic(&mut self) {
        self.pipeline.stats_mut().panics += 1;
    }
}

/// Runs the stages on the keys of the record that `events` has just read, and reads it again if they changed it.
fn prepare<'a>(found: Found, events: &mut Events<'a, '_>, batch: &mut Batch<'a>) -> Found {
    let line = if found == Found::Line { events.line_range() } else { 0..0 };
    let Some(changed) = batch.prepare(HostRecord::MessagePack { bytes: events.raw, line }) else { return found };
    let changed =
        if changed.is_empty() { events.arena.alloc_slice_copy(&withheld(events.line.frame.seconds)) } else { changed };
    events.read_changed(changed)
}

/// A record with no keys, in place of one whose secrets could not be removed.
#[cold]
fn withheld(seconds: i64) -> Vec<u8> {
    let mut record = vec![0x92, 0x92];
    record.put_event_time(seconds as u32, 0);
    record.put_map(0);
    record.put_map(0);
    record
}

#[inline]
fn push<'a>(found: Found, events: &Events<'a, '_>, hold: (Hold, Reason), batch: &mut Batch<'a>) {
    let whole = || Frame::of_record(events.raw);
    match found {
        Found::Line => batch.push_from(events.writer, &events.line),
        Found::Record => {
            batch.push_record(events.writer, Frame { before: events.raw, is_parsed: true, ..events.line.frame })
        }
        Found::Enriched => batch.push_unlabelled(Some(events.writer), whole()),
        Found::Unknown => batch.push_unlabelled(None, whole()),
        // A group's attributes belong to the records between its markers, so no line may cross one.
        Found::GroupStart => batch.push_marker(whole(), (Hold::None, Reason::Group)),
        Found::GroupEnd => batch.push_marker(whole(), hold),
    }
}

/// Sends off records without looking for lines in them, and whatever malformed bytes follow them.
#[cold]
pub(super) fn push_finished<'a>(mut records: &'a [u8], batch: &mut Batch<'a>) {
    while !records.is_empty() {
        let mut reader = Reader::new(records);
        let length = reader.value().map_or(records.len(), |_| reader.since(records).len());
        let bytes;
        (bytes, records) = records.split_at(length);
        let changed = batch.prepare(HostRecord::MessagePack { bytes, line: 0..0 });
        batch.push_unlabelled(None, Frame::of_record(changed.unwrap_or(bytes)));
    }
}
