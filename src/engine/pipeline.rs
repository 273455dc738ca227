//! The library's core: lines in, events out.

use super::batch::Batch;
use super::emitter::{Emitter, Workspace};
use super::exit;
use super::feeder::Feeder;
use super::keys::StreamKeys;
use crate::config::Config;
use crate::event::Time;
use crate::line::{Origin, Sink, Source, Unwrapped};
use crate::merge::{Due, Hold, Merger, Reason};
use crate::restore::RestoreError;
use crate::stage::{Added, Group};
use crate::stats::Stats;
use bumpalo::Bump;
use std::sync::MutexGuard;

/// An arena that has grown past this is not kept.
const MAX_IDLE_BYTES: usize = 1 << 20;

/// Turns lines into events. It does no I/O and reads no clock: `now` is milliseconds on any clock that never goes back.
#[derive(Debug)]
pub struct Pipeline {
    config: Config,
    merger: Merger,
    work: Workspace,
    keys: StreamKeys,
    /// Holds what is made for one batch.
    batch_arena: Bump,
    /// Holds what is made for one entry.
    entry_arena: Bump,
    /// What may wait for the next batch, and the reason that is counted for what may not.
    pub(crate) hold: (Hold, Reason),
}

impl Pipeline {
    /// A pipeline that holds nothing yet.
    pub fn new(config: Config) -> Self {
        crate::classify::prepare();
        crate::signal::prepare();
        Self {
            merger: Merger::new(config.merge),
            work: Workspace::new(&config),
            keys: StreamKeys::default(),
            batch_arena: Bump::new(),
            entry_arena: Bump::with_capacity(16 << 10),
            hold: (config.hold, Reason::NotHeld),
            config,
        }
    }

    /// The same, for a trial reading whose entries are no evidence of an incident.
    pub fn without_incidents(mut config: Config) -> Self {
        config.incidents = None;
        Self::new(config)
    }

    /// Says what is known about the log that the next lines come from.
    pub fn set_origin(&mut self, origin: Origin) {
        self.work.origin = origin;
    }

    /// Starts on lines that are at hand together. An entry that lies whole among them is not copied.
    pub fn batch<'a>(&'a mut self, source: Source, now: u64, sink: &'a mut dyn Sink) -> Batch<'a> {
        for arena in [&mut self.batch_arena, &mut self.entry_arena] {
            arena.reset();
            if arena.chunk_capacity() > MAX_IDLE_BYTES {
                *arena = Bump::new();
            }
        }
        self.keys.start(source);
        let emitter = Emitter::new(&self.config, &mut self.work, &mut self.entry_arena, sink, now);
        Batch::new(Feeder::new(emitter, &mut self.merger, &mut self.keys), &self.batch_arena, self.hold)
    }

    /// When [`Pipeline::expire`] next has something to do.
    pub fn next_deadline(&self) -> Option<u64> {
        self.merger.next_deadline().into_iter().chain(self.work.stages.deadline()).min()
    }

    /// Releases the entries that have waited too long, and the records that are due. A needless call is harmless.
    pub fn expire(&mut self, now: u64, sink: &mut dyn Sink) {
        self.release(Due::By(now), now, |_| true, sink);
    }

    /// Releases everything that is held, as at the end of the input.
    pub fn drain(&mut self, now: u64, sink: &mut dyn Sink) {
        self.release(Due::All, now, |_| true, sink);
    }

    /// The same, but it emits no incidents, since other pipelines with its `incidents` name have more to read.
    pub fn drain_entries(&mut self, now: u64, sink: &mut dyn Sink) {
        self.work.stages.incidents_mut().defers_last_analysis = true;
        self.drain(now, sink);
        self.work.stages.incidents_mut().defers_last_analysis = false;
    }

    /// The same, with the last word on the incidents of all those pipelines, even if this one has had no entry.
    pub fn drain_incidents(&mut self, now: u64, sink: &mut dyn Sink) {
        self.work.stages.incidents_mut().take_default_source();
        self.drain(now, sink);
    }

    /// Says what time it is, which decides whether an incident is still open. Without it, the latest entry's time does.
    pub fn set_wall_clock(&mut self, time: Time) {
        self.incident_group().into_iter().for_each(|mut group| group.wall_clock = Some(time));
    }

    /// The evidence and the incidents of all pipelines with this one's `incidents` name. Empty without that option.
    pub fn save_incidents(&self) -> Vec<u8> {
        self.incident_group().map_or_else(Vec::new, |group| group.save())
    }

    /// Goes on from what [`Pipeline::save_incidents`] returned, so that incidents keep their ids. Call it once, on any
    /// of the pipelines, before the first [`Pipeline::expire`]. On an error, nothing changes.
    pub fn restore_incidents(&mut self, saved: &[u8]) -> Result<(), RestoreError> {
        self.incident_group().filter(|_| !saved.is_empty()).map_or(Ok(()), |mut group| group.restore(saved))
    }

    pub(crate) fn incident_group(&self) -> Option<MutexGuard<'_, Group>> {
        self.work.stages.incident_group().map(|group| group.lock())
    }

    /// The counters.
    pub fn stats(&self) -> &Stats {
        self.work.stages.stats()
    }

    /// The options that it was made with.
    pub fn config(&self) -> &Config {
        &self.config
    }

    pub(crate) fn stats_mut(&mut self) -> &mut Stats {
        self.work.stages.stats_mut()
    }

    /// Releases what is due. The entries of a source that is not ready wait anew: their rest may be unread.
    pub(crate) fn release(
        &mut self,
        due: Due,
        now: u64,
        mut is_ready: impl FnMut(Source) -> bool,
        sink: &mut dyn Sink,
    ) {
        let (ready, paused): (Vec<_>, Vec<_>) =
            self.merger.due(due).into_iter().partition(|id| is_ready(self.merger.source(*id)));
        paused.into_iter().for_each(|id| self.merger.postpone(id, now));
        let emitter = &mut Emitter::new(&self.config, &mut self.work, &mut self.entry_arena, sink, now);
        if due == Due::All {
            self.merger.release(&ready, due, Reason::Shutdown, now, emitter);
            emitter.work.stages.drain(None, now);
            emitter.work.calendar.forget_zone();
        } else {
            self.merger.release(&ready, due, Reason::Timeout, now, emitter);
            emitter.work.stages.expire(now);
        }
        emitter.emit_added();
    }

    /// Calls `take` with each held line, its stream's key and a number that is the line's own, in an order that
    /// [`Pipeline::restore`] can repeat.
    pub(crate) fn held_lines(&self, take: impl FnMut(&[u8], u64, &Unwrapped)) {
        self.merger.held_lines(take);
    }

    /// Shows each record that a stage keeps back, with a number that is the record's own.
    pub(crate) fn kept_records(&self, show: impl FnMut(u64, &Added)) {
        self.work.stages.kept(show);
    }

    /// Hands `sink` such a record as it stands.
    pub(crate) fn write_kept(&self, kept: &Added, sink: &mut dyn Sink) {
        let arena = Bump::new();
        exit::write(&mut kept.event(&arena), &kept.text, kept.needs_text, &kept.frame.get().0, &self.config, sink);
    }

    /// Holds a line again.
    pub(crate) fn restore(&mut self, key: &[u8], line: &Unwrapped, now: u64, sink: &mut dyn Sink) {
        let id = self.merger.find(key).unwrap_or_else(|| self.merger.create(key));
        self.keys.forget();
        let emitter = &mut Emitter::new(&self.config, &mut self.work, &mut self.entry_arena, sink, now);
        self.merger.feed(id, line, now, emitter);
        self.merger.end_batch(Hold::All, Reason::NotHeld, now, emitter);
    }
}
