//! Feeds lines to the merger's streams, and keeps the merger within its limits.

use super::emitter::Emitter;
use super::keys::StreamKeys;
use crate::line::Unwrapped;
use crate::merge::{Due, Merger, Reason, SplitJoined, StreamId};
use crate::parse::line::LineKind;

pub struct Feeder<'a> {
    pub emitter: Emitter<'a>,
    pub merger: &'a mut Merger,
    pub keys: &'a mut StreamKeys,
    /// A line with a header waits here for the next. If that has one too, the entry is whole and needs no copy.
    waiting: Option<(StreamId, Unwrapped<'a>)>,
}

impl<'a> Feeder<'a> {
    pub fn new(emitter: Emitter<'a>, merger: &'a mut Merger, keys: &'a mut StreamKeys) -> Self {
        Self { emitter, merger, keys, waiting: None }
    }

    /// Takes a line whose key was looked up last. `found` is its stream, if it has one yet.
    #[inline]
    pub fn feed(&mut self, found: Option<StreamId>, line: &Unwrapped<'a>) {
        let splits_all = self.emitter.config.merge.split_joined == SplitJoined::On;
        let may_start = line.kind.stands_alone() || line.is_partial || splits_all;
        let Some(id) = found.or_else(|| may_start.then(|| self.keys.create(self.merger))) else {
            return self.pass(line);
        };
        let is_header = matches!(line.kind, LineKind::Header(header) if !header.collapsed) && !line.is_partial;
        self.feed_waiting(is_header.then_some(id));
        if is_header && self.merger.has_room(line) {
            self.waiting = Some((id, *line));
        } else {
            self.merger.feed(id, line, self.emitter.now, &mut self.emitter);
            self.keep_limits();
        }
    }

    /// Sends off a line as it is, under the key that was looked up last.
    pub fn pass(&mut self, line: &Unwrapped) {
        self.feed_waiting(None);
        self.emitter.pass_without_stream(self.keys.key(), line);
    }

    /// `next_header` is the stream of the next line, if that line has a header.
    #[inline]
    pub fn feed_waiting(&mut self, next_header: Option<StreamId>) {
        if let Some((id, line)) = &mut self.waiting {
            line.precedes_header = next_header == Some(*id);
            self.merger.feed(*id, line, self.emitter.now, &mut self.emitter);
            self.waiting = None;
        }
    }

    /// Sends off what must leave before a record that has no line. If it has no `writer`, the last one is meant.
    pub fn interrupt(&mut self, writer: Option<&[u8]>) {
        self.feed_waiting(None);
        if let Some(id) = writer.map_or(self.keys.last(), |writer| self.keys.find(writer, &[], self.merger)) {
            self.merger.interrupt(id, self.emitter.now, &mut self.emitter);
        }
    }

    /// Those of `streams` that are of the batch's source.
    pub fn of_this_source(&self, streams: impl IntoIterator<Item = StreamId>) -> Vec<StreamId> {
        streams.into_iter().filter(|id| self.merger.source(*id) == self.keys.source()).collect()
    }

    #[inline]
    pub fn keep_limits(&mut self) {
        if !self.merger.is_over_limit() {
            return;
        }
        self.evict(&self.merger.surplus_streams(), Reason::Streams);
        if let Some(due) = self.merger.surplus_bytes() {
            self.release(&self.merger.due(due), due, Reason::HeldBytes);
        }
    }

    /// The streams may be those of other sources.
    #[cold]
    pub fn release(&mut self, streams: &[StreamId], due: Due, reason: Reason) {
        self.merger.release(streams, due, reason, self.emitter.now, &mut self.emitter);
    }

    /// Sends off all that the streams hold, and forgets them.
    pub fn evict(&mut self, streams: &[StreamId], reason: Reason) {
        self.release(streams, Due::All, reason);
        for id in streams {
            self.merger.remove(*id);
            self.emitter.forget(*id);
        }
        self.keys.forget();
    }
}
