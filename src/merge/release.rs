//! Sending entries off before a line has ended them: at the end of a call, on a timeout, or over a limit.

use super::entry::{Entry, State};
use super::{Call, Merger, Sink, Slot, Stream, StreamId};
use crate::config::{Config, Hold};
use crate::stats::Reason;

/// Which of the things held have to leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Due {
    All,
    /// Entries that are not known to be unfinished.
    Loose,
    /// What got its last line at this time or earlier.
    IdleSince(u64),
    /// What began with this line or an earlier one.
    BegunBy(u64),
}

/// Something that a stream holds.
#[derive(Clone, Copy)]
struct Held {
    sequence: u64,
    touched: u64,
    is_unfinished: bool,
}

impl Due {
    fn covers(self, held: Held) -> bool {
        match self {
            Self::All => true,
            Self::Loose => !held.is_unfinished,
            Self::IdleSince(time) => held.touched <= time,
            Self::BegunBy(sequence) => held.sequence <= sequence,
        }
    }
}

impl Stream {
    fn held_partial(&self) -> Option<Held> {
        self.partial.as_ref().map(|partial| Held {
            sequence: partial.sequence,
            touched: partial.touched,
            is_unfinished: true,
        })
    }

    /// The wait runs from the first suspect, so that a busy stream of another program is not delayed line by line.
    fn held_suspects(&self) -> Option<Held> {
        self.suspects.first().map(|first| Held {
            sequence: first.sequence,
            touched: first.arrived,
            is_unfinished: true,
        })
    }

    fn held_entries(&self) -> impl Iterator<Item = (Held, Option<u64>)> {
        self.entries().map(|entry| {
            (
                Held { sequence: entry.sequence, touched: entry.touched, is_unfinished: entry.state != State::Loose },
                entry.trace_id,
            )
        })
    }

    fn held(&self) -> impl Iterator<Item = Held> {
        self.held_entries().map(|(held, _)| held).chain(self.held_partial()).chain(self.held_suspects())
    }
}

/// The streams as they were before a release that may have to be taken back.
pub struct Backup(Vec<(StreamId, Stream)>);

impl Merger {
    /// Releases what is due in streams of one source, in the order of the first lines.
    pub fn release<S: Sink>(&mut self, streams: &[StreamId], due: Due, reason: Reason, mut call: Call<S>) {
        let mut order = std::mem::take(&mut self.order);
        for &id in streams {
            let stream = &self.slots[id].stream;
            if stream.partial.is_some() || !stream.suspects.is_empty() {
                self.settle(id, due, reason, call.again());
            }
            let entries = self.slots[id].stream.held_entries().filter(|(held, _)| due.covers(*held));
            order.extend(entries.map(|(held, trace_id)| (held.sequence, id, trace_id)));
        }
        order.sort_unstable();
        for (_, id, trace_id) in order.drain(..) {
            self.with_stream(id, call.again(), |stream, cx| stream.release(trace_id, reason, cx));
        }
        self.order = order;
    }

    /// Turns partial lines and suspects that are due into entries or plain records.
    fn settle<S: Sink>(&mut self, id: StreamId, due: Due, reason: Reason, call: Call<S>) {
        self.with_stream(id, call, |stream, cx| {
            if stream.held_partial().is_some_and(|held| due.covers(held)) {
                stream.finish_partial(Some(reason), cx);
            }
            if stream.held_suspects().is_some_and(|held| due.covers(held)) {
                stream.acquit(cx);
            }
        });
    }

    /// Releases what may not wait for the next call.
    pub fn end_call<S: Sink>(&mut self, hold: Hold, reason: Reason, call: Call<S>) {
        let mut touched = std::mem::take(&mut self.touched);
        match hold {
            Hold::All => {}
            Hold::Open => self.release(&touched, Due::Loose, reason, call),
            Hold::None => self.release(&touched, Due::All, reason, call),
        }
        for id in touched.drain(..) {
            self.slots[id].is_touched = false;
            self.slots[id].stream.plain.shrink();
        }
        self.touched = touched;
    }

    /// When the thing that has waited longest got its last line.
    pub fn idle_since(&self) -> Option<u64> {
        self.holding().flat_map(|(_, slot)| slot.stream.held()).map(|held| held.touched).min()
    }

    fn holding(&self) -> impl Iterator<Item = (StreamId, &Slot)> {
        let slots = (self.held_bytes > 0).then(|| self.slots.iter());
        slots.into_iter().flatten().filter(|(_, slot)| slot.stream.size() > 0)
    }

    /// The streams that have something due.
    pub fn due(&self, due: Due) -> Vec<StreamId> {
        self.holding().filter(|(_, slot)| slot.stream.held().any(|held| due.covers(held))).map(|(id, _)| id).collect()
    }

    /// Groups streams by source, the one that has held something longest first.
    pub fn by_source(&self, mut streams: Vec<StreamId>) -> Vec<Vec<StreamId>> {
        streams.sort_by_key(|id| self.source(*id));
        let mut groups: Vec<_> =
            streams.chunk_by(|a, b| self.source(*a) == self.source(*b)).map(<[_]>::to_vec).collect();
        groups.sort_by_cached_key(|group| group.iter().filter_map(|id| self.oldest(*id)).min());
        groups
    }

    fn oldest(&self, id: StreamId) -> Option<u64> {
        self.slots[id].stream.held().map(|held| held.sequence).min()
    }

    #[inline]
    pub fn is_over_limit(&self, config: &Config) -> bool {
        self.held_bytes > config.max_held_bytes || self.has_too_many_streams(config)
    }

    /// Whether one more entry of this many bytes could be held with nothing having to leave.
    #[inline]
    pub fn has_room(&self, bytes: usize, config: &Config) -> bool {
        self.held_bytes + size_of::<Entry>() + bytes <= config.max_held_bytes
    }

    #[inline]
    fn has_too_many_streams(&self, config: &Config) -> bool {
        self.slots.len() > config.max_streams || self.key_bytes > MAX_KEY_BYTES
    }

    /// The streams to forget, if there are too many: idle ones first, then those that have held something longest.
    ///
    /// Choosing takes a sort, so a sixteenth more than necessary go. That keeps the time per line constant.
    pub fn surplus_streams(&self, config: &Config) -> Vec<StreamId> {
        if !self.has_too_many_streams(config) {
            return Vec::new();
        }
        let mut streams: Vec<_> = self.streams().collect();
        streams.sort_by_cached_key(|id| (self.oldest(*id), self.slots[*id].used));
        streams.truncate(self.slots.len().saturating_sub(config.max_streams).max(1) + self.slots.len() / 16);
        streams
    }

    /// What has to leave if too many bytes are held: the oldest, and again a sixteenth more than necessary.
    pub fn surplus_bytes(&self, config: &Config) -> Option<Due> {
        let mut surplus = self.held_bytes.checked_sub(config.max_held_bytes + 1)? + config.max_held_bytes / 16;
        let mut sizes = Vec::new();
        for (_, Slot { stream, .. }) in self.holding() {
            let in_entries: usize = stream.entries().map(|entry| entry.size()).sum();
            let other = stream.held_suspects().or(stream.held_partial());
            sizes.extend(stream.entries().map(|entry| (entry.sequence, entry.size())));
            sizes.extend(other.map(|held| (held.sequence, stream.size() - in_entries)));
        }
        sizes.sort_unstable();
        let last = sizes.iter().find(|(_, size)| surplus.checked_sub(*size).map(|rest| surplus = rest).is_none());
        Some(last.map_or(Due::All, |(sequence, _)| Due::BegunBy(*sequence)))
    }

    pub fn backup(&self, streams: &[StreamId]) -> Backup {
        Backup(streams.iter().map(|&id| (id, self.slots[id].stream.clone())).collect())
    }

    /// Takes a release back and restarts the deadlines.
    pub fn restore(&mut self, backup: Backup, now: u64) {
        for (id, mut stream) in backup.0 {
            stream.postpone(now);
            self.held_bytes += stream.size();
            self.held_bytes =
                self.held_bytes.saturating_sub(std::mem::replace(&mut self.slots[id].stream, stream).size());
        }
    }

    /// Counts the bytes held afresh, for after work that did not run to its end.
    pub fn recount(&mut self) {
        self.held_bytes = self.slots.iter().map(|(_, slot)| slot.stream.size()).sum();
    }
}

/// Tags and stream keys can be long, so their total is bounded too.
const MAX_KEY_BYTES: usize = 4 << 20;
