//! The work of one call.

use super::feeder::Feeder;
use super::unwrap::unwrap;
use crate::event::Event;
use crate::line::{Frame, HostRecord, Line, Unwrapped};
use crate::merge::{Hold, Output, Reason};
use bumpalo::Bump;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Takes the lines of one source that are at hand together. Dropping it releases what may not wait for the next.
pub struct Batch<'a> {
    feeder: Feeder<'a>,
    /// Holds the lines that had to be unescaped or cleaned.
    arena: &'a Bump,
    hold: (Hold, Reason),
}

impl<'a> Batch<'a> {
    pub(super) fn new(feeder: Feeder<'a>, arena: &'a Bump, hold: (Hold, Reason)) -> Self {
        Self { feeder, arena, hold }
    }

    /// Takes the next line.
    pub fn push(&mut self, line: Line<'a>) {
        self.push_from(&[], &line);
    }

    /// Takes the next line of one of several writers. `writer` is any bytes that tell them apart.
    #[inline]
    pub fn push_from(&mut self, writer: &[u8], line: &Line<'a>) {
        let Self { feeder, arena, .. } = self;
        let mut unwrapped = Unwrapped::new(line.text, line.frame);
        match catch_unwind(AssertUnwindSafe(|| unwrap(feeder, &mut unwrapped, writer, line.is_unwrapped, arena))) {
            Ok(found) => feeder.feed(found, &unwrapped),
            Err(_) => {
                feeder.emitter.count_panic();
                feeder.pass(&unwrapped);
            }
        }
    }

    /// Takes a record that has its fields already: `fields` is the JSON under `klog`, and `line` has its text, which
    /// may be empty. Both go through the stages, so the secrets that an older release stored are removed.
    ///
    /// Returns false, having done nothing, if these are not an entry's fields.
    pub fn push_stored(&mut self, fields: &[u8], line: &Line) -> bool {
        let arena = Bump::new();
        let Ok(changed) = self.feeder.emitter.host_record(HostRecord::Json(fields), &arena) else { return false };
        let Ok(json) = serde_json::from_slice(changed.unwrap_or(fields)) else { return false };
        let Some(mut event) = Event::from_stored(&json, &arena) else { return false };
        event.redacted |= changed.is_some();
        self.feeder.interrupt(Some(&[]));
        self.feeder.emitter.stored(self.feeder.keys.key(), event, &Unwrapped::new(line.text, line.frame));
        true
    }

    /// Runs the stages on the keys that a host's record has beside its line. A host that keeps those keys in a
    /// [`Frame`] calls this first. If it returns another record, the host takes its line from that one, and sets
    /// [`Frame::is_redacted`]. That record is empty if all of it has to be withheld.
    pub fn prepare(&mut self, record: HostRecord<'a>) -> Option<&'a [u8]> {
        self.feeder.emitter.host_record(record, self.arena).unwrap_or(Some(&[]))
    }

    /// Takes a prepared record that has no line. Only an open `key=<` block of its writer goes on after it.
    pub(crate) fn push_record(&mut self, writer: &[u8], frame: Frame) {
        self.feeder.interrupt(Some(writer));
        self.feeder.pass(&Unwrapped::new(&[], frame));
    }

    /// The same for one that cannot get fields, or has them already. If it has no `writer`, the last one is meant.
    pub(crate) fn push_unlabelled(&mut self, writer: Option<&[u8]>, frame: Frame) {
        self.feeder.interrupt(writer);
        self.feeder.emitter.work.stages.stats_mut().passed_through += 1;
        self.feeder.emitter.pass_unlabelled(self.feeder.keys.key(), &frame);
    }

    /// Takes a marker that no line may cross. `hold` applies from here on.
    pub(crate) fn push_marker(&mut self, marker: Frame, hold: (Hold, Reason)) {
        self.end_streams();
        self.hold = hold;
        self.feeder.emitter.pass_unlabelled(self.feeder.keys.key(), &marker);
    }

    /// Sends off all that this source's streams hold, and forgets them.
    pub(crate) fn end_streams(&mut self) {
        self.feeder.feed_waiting(None);
        self.feeder.evict(&self.feeder.of_this_source(self.feeder.merger.streams()), Reason::Group);
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        self.feeder.feed_waiting(None);
        self.feeder.keep_limits();
        let Feeder { merger, emitter, keys, .. } = &mut self.feeder;
        let (hold, reason) = self.hold;
        merger.end_batch(hold, reason, emitter.now, emitter);
        if hold == Hold::None {
            emitter.work.stages.drain(Some(keys.source()), emitter.now);
            emitter.emit_added();
        }
    }
}
