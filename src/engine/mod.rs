//! Wires the stages together: a chunk and the time go in, a chunk comes out.

mod fault;
mod intake;
mod lines;
mod outbox;
mod output;
mod run;
mod sites;
mod writer;

pub use outbox::Source;

use crate::config::{Config, Hold};
use crate::merge::{Call, Due, Merger, StreamId};
use crate::stats::{Reason, Stats};
use intake::{Intake, Scratch};
use outbox::Outbox;
use output::Output;
use std::panic::{AssertUnwindSafe, catch_unwind};
use writer::{Desk, Writer};

/// What became of a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Outcome {
    /// The chunk goes on as it is. Nothing was written.
    Unchanged,
    /// What was written replaces the chunk. That can be nothing, if all its lines are held.
    Rewritten,
}

/// Merges and enriches. It does no I/O and reads no clock: times are milliseconds on any clock that never goes back.
#[derive(Debug)]
pub struct Engine {
    config: Config,
    merger: Merger,
    outbox: Outbox,
    desk: Desk,
    scratch: Scratch,
    /// Why nothing may be held any more.
    no_holding: Option<Reason>,
    has_seen_group: bool,
}

impl Engine {
    /// An engine that holds nothing yet.
    pub fn new(config: Config) -> Self {
        crate::classify::prepare();
        let desk = Desk::new(&config);
        let (merger, outbox, scratch) = Default::default();
        Self { config, merger, outbox, desk, scratch, no_holding: None, has_seen_group: false }
    }

    /// Takes a chunk of Fluent Bit log events and appends to `out` the events that are ready.
    ///
    /// It does not panic, and what it cannot read passes through unchanged.
    pub fn process(&mut self, source: Source, chunk: &[u8], now: u64, out: &mut Vec<u8>) -> Outcome {
        let Self { config, merger, outbox, desk, scratch, .. } = self;
        let (keys, mut buffers) = scratch.split();
        keys.start(source);
        let mut writer = Writer { output: Output::new(out, chunk), desk, config };
        if let Some(earlier) = outbox.take(keys.source()) {
            writer.output.pass(&earlier);
        }
        // While the host takes no deliveries, holding less keeps the outbox from growing.
        let no_holding = self.no_holding.or((outbox.bytes() > config.max_held_bytes).then_some(Reason::HeldBytes));
        let (hold, reason) = no_holding.map_or((config.hold, Reason::NotHeld), |reason| (Hold::None, reason));

        let mut rest = chunk;
        let mut intake = Intake {
            writer: &mut writer,
            merger,
            outbox,
            keys,
            now,
            is_in_group: false,
            saw_group: false,
            was_klog: false,
        };
        let done = catch_unwind(AssertUnwindSafe(|| {
            intake.chunk(&mut rest, &mut buffers);
            intake.end(hold, reason);
        }));
        self.has_seen_group |= intake.saw_group;
        if done.is_err() {
            writer.desk.stats.panics += 1;
            dump(merger, merger.streams().collect(), outbox, writer.desk, config);
            *merger = Merger::default();
            keys.forget();
            if let Some(held) = outbox.take(keys.source()) {
                writer.output.pass(&held);
            }
        }
        if !rest.is_empty() {
            writer.pass_event(rest);
        }
        writer.desk.tidy();
        if writer.output.finish() { Outcome::Rewritten } else { Outcome::Unchanged }
    }

    /// When [`Engine::expire`] next has something to deliver.
    pub fn next_deadline(&self) -> Option<u64> {
        let held = || self.merger.idle_since().map(|since| since.saturating_add(self.config.flush_timeout_ms));
        (self.outbox.bytes() > 0).then_some(0).or_else(held)
    }

    /// Offers `deliver` the entries that have waited too long, as one chunk for each source. A needless call is harmless.
    ///
    /// If `deliver` returns false, the entries stay held and wait anew: the rest of them may be unread for that reason.
    pub fn expire(&mut self, now: u64, mut deliver: impl FnMut(Source, &[u8]) -> bool) {
        self.outbox.offer(&mut deliver);
        if let Some(since) = now.checked_sub(self.config.flush_timeout_ms) {
            self.offer(Due::IdleSince(since), Reason::Timeout, now, deliver);
        }
    }

    /// Offers `deliver` everything that is held, as at the end of the input. What it refuses stays held.
    pub fn drain(&mut self, now: u64, mut deliver: impl FnMut(Source, &[u8]) -> bool) {
        self.outbox.offer(&mut deliver);
        self.offer(Due::All, Reason::Shutdown, now, deliver);
    }

    fn offer(&mut self, due: Due, reason: Reason, now: u64, mut deliver: impl FnMut(Source, &[u8]) -> bool) {
        let Self { config, merger, outbox, desk, scratch, .. } = self;
        for group in merger.by_source(merger.due(due)) {
            let (backup, stats) = (merger.backup(&group), desk.stats.clone());
            let source = merger.source(group[0]).to_vec();
            // Records that were refused come first.
            if outbox.has(&source) {
                merger.restore(backup, now);
                continue;
            }
            let mut records = Vec::new();
            let sink = &mut Writer { output: Output::new(&mut records, &[]), desk, config };
            let release = || merger.release(&group, due, reason, Call { config, sink, now });
            let has_panicked = catch_unwind(AssertUnwindSafe(release)).is_err();
            if has_panicked || !records.is_empty() && !deliver(Source::decode(&source), &records) {
                merger.restore(backup, now);
                desk.stats = stats;
            }
            if has_panicked {
                desk.stats.panics += 1;
                merger.recount();
                dump(merger, group, outbox, desk, config);
                scratch.keys.forget();
                outbox.offer(&mut deliver);
            }
        }
    }

    /// From now on, acts as with `hold none`. What is held already stays until it is drained.
    pub fn stop_holding(&mut self) {
        self.no_holding = Some(Reason::NotHeld);
    }

    /// Whether anything can be held from one call to the next.
    pub fn can_hold(&self) -> bool {
        self.no_holding.is_none() && self.config.hold != Hold::None
    }

    /// Whether a chunk had record groups, inside which nothing is held.
    pub fn has_seen_group(&self) -> bool {
        self.has_seen_group
    }

    /// The counters.
    pub fn stats(&self) -> &Stats {
        &self.desk.stats
    }

    #[cfg(feature = "ffi")]
    pub(crate) fn count_panic(&mut self) {
        self.desk.stats.panics += 1;
    }
}

/// After a panic: forgets streams, whose state is in doubt, and puts the text that they held in the outbox.
#[cold]
fn dump(merger: &mut Merger, streams: Vec<StreamId>, outbox: &mut Outbox, desk: &mut Desk, config: &Config) {
    for id in streams {
        let (source, mut records) = (merger.source(id).to_vec(), Vec::new());
        merger.remove(id).dump(&mut Writer { output: Output::new(&mut records, &[]), desk, config });
        outbox.add(&source, &records);
    }
}
