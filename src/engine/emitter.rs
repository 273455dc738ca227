//! Takes all that leaves the merger or the stages, and tells the sink whose it is.

use super::exit::Exit;
use super::memory::Memories;
use crate::config::Config;
use crate::enrich::{Calendar, Fingerprints};
use crate::event::Event;
use crate::line::{Frame, HostRecord, Origin, Record, Sink, Source, Unwrapped};
use crate::merge::{Entry, Output, Reason, StreamId, StreamKey};
use crate::parse::line::LineKind;
use crate::parse::timestamp::Clock;
use crate::stage::{Stages, Writer};
use bumpalo::Bump;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What a pipeline keeps from call to call, apart from its streams.
#[derive(Debug)]
pub struct Workspace {
    pub stages: Stages,
    pub origin: Origin,
    pub clock: Clock,
    pub memories: Memories,
    pub calendar: Calendar,
    fingerprints: Fingerprints,
}

impl Workspace {
    pub fn new(config: &Config) -> Self {
        Self {
            stages: Stages::new(config),
            origin: Origin::default(),
            clock: Clock::default(),
            memories: Memories::default(),
            calendar: Calendar::new(config.timezone.clone()),
            fingerprints: Fingerprints::default(),
        }
    }
}

pub struct Emitter<'a> {
    pub config: &'a Config,
    pub work: &'a mut Workspace,
    /// Holds what is made for one entry or line.
    arena: &'a mut Bump,
    sink: &'a mut dyn Sink,
    pub now: u64,
    /// The stream whose source the sink was last told of.
    selected: Option<StreamId>,
}

impl Output for Emitter<'_> {
    fn kind_of(&self, text: &[u8]) -> LineKind {
        self.config.formats.kind_of(text)
    }

    fn is_entry(&self, text: &[u8]) -> bool {
        self.config.formats.is_entry(text)
    }

    fn entry(&mut self, stream: StreamKey, entry: &Entry) {
        self.select(stream);
        self.work.stages.stats_mut().lines_merged += u64::from(entry.lines - 1);
        self.exit().entry(stream, entry);
        self.emit_added();
    }

    fn pass(&mut self, stream: StreamKey, line: &Unwrapped) {
        self.select(stream);
        let component = self.work.memories.of(stream).component;
        self.exit().line(Writer { key: stream.bytes, stream: Some(stream.id), component }, line);
    }

    fn count_early(&mut self, reason: Reason) {
        self.work.stages.stats_mut().count_early(reason);
    }

    fn count_panic(&mut self) {
        self.work.stages.stats_mut().panics += 1;
    }
}

impl<'a> Emitter<'a> {
    pub fn new(
        config: &'a Config,
        work: &'a mut Workspace,
        arena: &'a mut Bump,
        sink: &'a mut dyn Sink,
        now: u64,
    ) -> Self {
        Self { config, work, arena, sink, now, selected: None }
    }

    /// Sends off a line of a writer that has no stream.
    pub fn pass_without_stream(&mut self, key: &[u8], line: &Unwrapped) {
        let writer = self.select_writer(key);
        self.exit().line(writer, line);
    }

    /// Sends off a record that has no line, and is to get no fields.
    pub fn pass_unlabelled(&mut self, key: &[u8], frame: &Frame) {
        self.select_writer(key);
        self.sink.pass(&Record::new(&[], true, frame));
    }

    /// Sends off an event that was read from a stored record.
    pub fn stored(&mut self, key: &[u8], event: Event, line: &Unwrapped) {
        let writer = self.select_writer(key);
        self.exit().stored(writer, event, line);
        self.emit_added();
    }

    /// What replaces a host's record. After a panic, nothing of it may leave, and the result is an error.
    pub fn host_record<'r>(&mut self, record: HostRecord<'r>, arena: &'r Bump) -> Result<Option<&'r [u8]>, ()> {
        let Self { config, work, .. } = self;
        catch_unwind(AssertUnwindSafe(|| work.stages.host_record(record, config, arena)))
            .map_err(|_| self.count_panic())
    }

    /// Sends off the records that stages have added.
    #[inline]
    pub fn emit_added(&mut self) {
        while self.work.stages.has_ready() {
            for (next_stage, added) in self.work.stages.take_ready() {
                let writer = self.select_writer(&added.key);
                self.exit().added(writer, next_stage, &added);
            }
        }
    }

    /// Drops what is remembered about a stream that has been evicted.
    pub fn forget(&mut self, stream: StreamId) {
        self.work.memories.forget(stream);
        self.work.stages.forget(stream);
        self.selected = None;
        self.emit_added();
    }

    #[inline]
    fn select(&mut self, stream: StreamKey) {
        if self.selected != Some(stream.id) {
            self.selected = Some(stream.id);
            self.sink.select(Source::of_key(stream.bytes));
        }
    }

    #[inline]
    fn select_writer<'k>(&mut self, key: &'k [u8]) -> Writer<'k> {
        self.selected = None;
        self.sink.select(Source::of_key(key));
        Writer { key, stream: None, component: self.work.memories.component(key) }
    }

    #[inline]
    fn exit(&mut self) -> Exit<'_> {
        self.arena.reset();
        let Workspace { stages, origin, clock, memories, calendar, fingerprints } = &mut *self.work;
        let Self { config, arena, now, .. } = self;
        Exit { config, origin, arena, now: *now, stages, sink: self.sink, clock, memories, calendar, fingerprints }
    }
}
