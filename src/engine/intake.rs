//! The work of one call: takes the events of a chunk, unwraps their lines and feeds each to its stream.

use super::outbox::Outbox;
use super::output::Output;
use super::run::{self, Run};
use super::writer::{Writer, recycle};
use crate::config::{Envelope, Hold, SplitJoined};
use crate::envelope::container::{self, Unwrapped};
use crate::envelope::{pasted, prefix};
use crate::merge::{Call, Carrier, Context, Due, Line, Merger, Sink, Stream, StreamId, Verbatim};
use crate::parse::json;
use crate::parse::line::{self, LineKind};
use crate::parse::timestamp::Clock;
use crate::record::{Event, Record};
use crate::stats::Reason;
use crate::text::is_equal;
use bumpalo::Bump;

/// Buffers that intake keeps from call to call.
#[derive(Debug, Default)]
pub struct Scratch {
    pub keys: StreamKey,
    arena: Bump,
    cleaned: Vec<u8>,
    clock: Clock,
    run: run::Kept,
}

/// The key of the stream that was looked up last, and the answer.
#[derive(Debug, Default)]
pub struct StreamKey {
    key: Vec<u8>,
    source_length: usize,
    /// The writer's part of the next key.
    next: Vec<u8>,
    found: Option<Option<StreamId>>,
}

impl StreamKey {
    pub fn start(&mut self, source: super::Source) {
        self.next.clear();
        source.encode(&mut self.next);
        if self.next != self.source() {
            self.key.clone_from(&self.next);
            (self.source_length, self.found) = (self.key.len(), None);
        }
    }

    pub fn source(&self) -> &[u8] {
        &self.key[..self.source_length]
    }

    /// To be called whenever a stream is removed.
    pub fn forget(&mut self) {
        self.found = None;
    }

    /// `extra` is the envelope's stream or the prefix's writer.
    #[inline(always)]
    fn find(&mut self, record: &Record, keys: usize, extra: &[u8], merger: &Merger) -> Option<StreamId> {
        let is_last = |last: &[u8]| match last.split_first_chunk() {
            Some((tag, value)) => *tag == Self::tag(extra, keys) && is_equal(value, extra),
            None => extra.is_empty(),
        };
        match self.found {
            Some(found) if !record.has_stream_values && is_last(&self.key[self.source_length..]) => found,
            _ => self.find_writer(record, keys, extra, merger),
        }
    }

    fn find_writer(&mut self, record: &Record, keys: usize, extra: &[u8], merger: &Merger) -> Option<StreamId> {
        self.next.clear();
        for (index, value) in record.stream[..keys].iter().chain([&extra]).enumerate() {
            if !value.is_empty() {
                self.next.extend_from_slice(&Self::tag(value, index));
                self.next.extend_from_slice(value);
            }
        }
        let last = &self.key[self.source_length..];
        match self.found {
            Some(found) if last.len() == self.next.len() && (last.is_empty() || last == self.next) => found,
            _ => {
                self.key.truncate(self.source_length);
                self.key.extend_from_slice(&self.next);
                *self.found.insert(merger.find(&self.key))
            }
        }
    }

    /// What goes before a value in the key: its length, and which of the stream keys it belongs to.
    #[inline(always)]
    fn tag(value: &[u8], index: usize) -> [u8; 8] {
        ((value.len() as u64) << 8 | index as u64).to_le_bytes()
    }

    /// Creates the stream that was not found.
    fn create(&mut self, merger: &mut Merger) -> StreamId {
        let id = merger.create(&self.key, self.source_length);
        self.found = Some(Some(id));
        id
    }
}

pub struct Intake<'a, 'w> {
    pub writer: &'a mut Writer<'w>,
    pub merger: &'a mut Merger,
    pub outbox: &'a mut Outbox,
    pub keys: &'a mut StreamKey,
    pub now: u64,
    pub is_in_group: bool,
    pub saw_group: bool,
    /// The last line had a header or a trace's mark, so a run is worth trying.
    pub was_klog: bool,
}

impl Scratch {
    /// The keys, and the buffers that [`Intake::chunk`] takes.
    pub fn split(&mut self) -> (&mut StreamKey, Buffers<'_>) {
        let Self { keys, arena, cleaned, clock, run } = self;
        (keys, Buffers { arena, cleaned, clock, run })
    }
}

pub struct Buffers<'a> {
    arena: &'a mut Bump,
    cleaned: &'a mut Vec<u8>,
    clock: &'a mut Clock,
    run: &'a mut run::Kept,
}

impl<'w> Intake<'_, 'w> {
    /// Takes events off `rest` until it is empty or unreadable. An event comes off only when it has been handled.
    #[inline]
    pub fn chunk(&mut self, rest: &mut &[u8], buffers: &mut Buffers) {
        let config = self.writer.config;
        let mut record = Record::default();
        while let Some(event) = record.read(rest, &config.keys) {
            match (event, record.text) {
                (Event::Record, Some(text)) if !record.has_target => self.text(&record, text, buffers),
                (Event::Record, _) => self.no_line(Some(&record), record.raw),
                (Event::Unknown, _) => self.no_line(None, record.raw),
                (Event::GroupStart | Event::GroupEnd, _) => self.marker(event, record.raw),
            }
            *rest = &rest[record.raw.len()..];
            if self.merger.is_over_limit(config) {
                self.shed();
            }
            if std::mem::take(&mut self.was_klog) && !rest.is_empty() && run::is_possible(self.merger, config) {
                match config.envelope == Envelope::Cri && !record.is_unwrapped() {
                    true => self.run::<true>(rest, &record, buffers),
                    false => self.run::<false>(rest, &record, buffers),
                }
            }
        }
        recycle(buffers.arena);
        if buffers.cleaned.capacity() > config.max_entry_bytes {
            *buffers.cleaned = Vec::new();
        }
    }

    #[inline(never)]
    fn run<'c, const IS_CRI: bool>(&mut self, rest: &mut &'c [u8], last: &Record<'c>, buffers: &mut Buffers) {
        let Some(run) = Run::<IS_CRI>::new(rest, last, (buffers.clock, buffers.run), self.writer) else { return };
        let Some(id) = self.find(last, run.writer()) else { return };
        self.feed(id, |stream, cx| {
            if let Some(opening) = stream.make_way(cx) {
                run.write(cx.sink, opening);
            }
        });
    }

    #[inline]
    fn text(&mut self, record: &Record, text: &[u8], buffers: &mut Buffers) {
        super::fault::strike(text, b"merge");
        let envelope = self.writer.config.envelope;
        let (carrier, verbatim) = (Carrier::Record(record, None), Verbatim::Event(record.raw));
        if envelope == Envelope::None {
            return self.line(record, &[], &Line::new(text, carrier, verbatim));
        }
        if !record.is_unwrapped() {
            let wrapped = line::trim(text);
            if envelope != Envelope::Docker
                && let Some(unwrapped) = container::cri(wrapped, buffers.clock)
            {
                return self.unwrapped(record, &unwrapped);
            }
            if envelope != Envelope::Cri && wrapped.starts_with(b"{") {
                recycle(buffers.arena);
                if let Some(unwrapped) = container::docker(wrapped, buffers.clock, buffers.arena) {
                    return self.unwrapped(record, &unwrapped);
                }
            }
        }
        match envelope {
            Envelope::Auto => {
                self.maybe_prefixed(record, Line::new(pasted::clean(text, buffers.cleaned), carrier, verbatim))
            }
            _ => self.line(record, &[], &Line::new(text, carrier, verbatim)),
        }
    }

    #[inline]
    fn unwrapped(&mut self, record: &Record, unwrapped: &Unwrapped) {
        let Unwrapped { wrapper, text, is_partial } = unwrapped;
        let line = Line::new(text, Carrier::Record(record, Some(wrapper)), Verbatim::Text(text));
        if *is_partial {
            let id = self.find(record, wrapper.stream).unwrap_or_else(|| self.keys.create(self.merger));
            self.feed(id, |stream, cx| stream.push_part(&line, cx));
        } else {
            self.line(record, wrapper.stream, &line);
        }
    }

    /// A prefix counts if what follows it is klog, or if its writer is known.
    fn maybe_prefixed(&mut self, record: &Record, mut line: Line) {
        if !line.kind.stands_alone() {
            for prefix in prefix::readings(line.text) {
                let kind = LineKind::of(prefix.rest);
                let is_klog = if kind == LineKind::Json { json::is_entry(prefix.rest) } else { kind.stands_alone() };
                if is_klog || self.find(record, prefix.writer).is_some() {
                    let line = Line { kind, text: prefix.rest, prefix: prefix.text, seconds: prefix.seconds, ..line };
                    return self.line(record, prefix.writer, &line);
                }
                if prefix.is_journal {
                    line.kind = LineKind::Foreign;
                    // After a full date, the same words can be a message that `kubectl logs` stamped.
                    if prefix.seconds.is_none() {
                        break;
                    }
                }
            }
        }
        self.line(record, &[], &line);
    }

    #[inline(always)]
    fn line(&mut self, record: &Record, writer: &[u8], line: &Line) {
        let id = match self.find(record, writer) {
            Some(id) => id,
            None if line.kind.stands_alone() || self.writer.config.split_joined == SplitJoined::On => {
                self.keys.create(self.merger)
            }
            None => return self.writer.pass(line),
        };
        self.feed(id, |stream, cx| stream.push(line, cx));
        self.was_klog = matches!(line.kind, LineKind::Header(_) | LineKind::Trace(_));
    }

    /// What came before an event with no line in it still leaves before it.
    fn no_line(&mut self, record: Option<&Record>, event: &[u8]) {
        if let Some(id) = record.map_or(self.keys.found.flatten(), |record| self.find(record, &[])) {
            self.feed(id, |stream, cx| stream.interrupt(cx));
        }
        self.writer.pass_event(event);
    }

    /// A group's attributes belong to the records between its markers, so no line may cross one.
    #[cold]
    fn marker(&mut self, event: Event, raw: &[u8]) {
        let streams: Vec<_> =
            self.merger.streams().filter(|id| self.merger.source(*id) == self.keys.source()).collect();
        self.release(&streams, Due::All, Reason::Group);
        self.remove(&streams);
        self.writer.output.pass(raw);
        (self.is_in_group, self.saw_group) = (event == Event::GroupStart, true);
    }

    #[inline]
    fn find(&mut self, record: &Record, writer: &[u8]) -> Option<StreamId> {
        self.keys.find(record, self.writer.config.keys.stream.len(), writer, self.merger)
    }

    #[inline]
    fn feed(&mut self, id: StreamId, push: impl FnOnce(&mut Stream, &mut Context<Writer<'w>>)) {
        self.merger.feed(id, Call { config: self.writer.config, sink: self.writer, now: self.now }, push);
    }

    pub fn end(&mut self, hold: Hold, reason: Reason) {
        let (hold, reason) = if self.is_in_group { (Hold::None, Reason::Group) } else { (hold, reason) };
        self.merger.end_call(hold, reason, Call { config: self.writer.config, sink: self.writer, now: self.now });
    }

    #[cold]
    fn shed(&mut self) {
        let surplus = self.merger.surplus_streams(self.writer.config);
        self.release(&surplus, Due::All, Reason::Streams);
        self.remove(&surplus);
        if let Some(due) = self.merger.surplus_bytes(self.writer.config) {
            self.release(&self.merger.due(due), due, Reason::HeldBytes);
        }
    }

    /// Releases into this call's output, or into the outbox for streams of other sources.
    fn release(&mut self, streams: &[StreamId], due: Due, reason: Reason) {
        let (config, now) = (self.writer.config, self.now);
        for group in self.merger.by_source(streams.to_vec()) {
            if self.merger.source(group[0]) == self.keys.source() {
                self.merger.release(&group, due, reason, Call { config, sink: self.writer, now });
                continue;
            }
            let mut records = Vec::new();
            let sink = &mut Writer { output: Output::new(&mut records, &[]), desk: self.writer.desk, config };
            self.merger.release(&group, due, reason, Call { config, sink, now });
            self.outbox.add(self.merger.source(group[0]), &records);
        }
    }

    fn remove(&mut self, streams: &[StreamId]) {
        streams.iter().for_each(|id| _ = self.merger.remove(*id));
        self.keys.forget();
    }
}
