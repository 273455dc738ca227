//! Sending entries off before a line has ended them: at the end of a batch, on a timeout, or over a limit.

use super::entry::Reason;
use super::held::{HeldEntry, State};
use super::merger::{Merger, Slot};
use super::options::{Hold, SplitJoined};
use super::output::{Output, StreamId};
use super::stream::Stream;
use crate::line::Unwrapped;

/// Tags and stream keys can be long, so their total is bounded too.
const MAX_KEY_BYTES: usize = 4 << 20;

/// Which of the things held have to leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Due {
    All,
    /// Entries that are not known to be unfinished.
    OpenEnded,
    /// What has this deadline or an earlier one.
    By(u64),
    /// What began with this line or an earlier one.
    BegunBy(u64),
}

/// Something that a stream holds.
#[derive(Clone, Copy)]
struct Held {
    sequence: u64,
    deadline: u64,
    is_open_ended: bool,
}

impl Held {
    fn entry(entry: &HeldEntry) -> Self {
        Self { sequence: entry.sequence, deadline: entry.deadline, is_open_ended: entry.state == State::OpenEnded }
    }

    fn partial(stream: &Stream) -> Option<Self> {
        let partial = stream.partial.as_ref()?;
        Some(Self { sequence: partial.sequence, deadline: partial.deadline, is_open_ended: false })
    }

    fn crash(stream: &Stream) -> Option<Self> {
        let first = stream.crash.lines.first()?;
        Some(Self { sequence: first.sequence, deadline: stream.crash.deadline, is_open_ended: false })
    }

    /// The lines that are in no entry yet.
    fn lines(stream: &Stream) -> impl Iterator<Item = Self> {
        Self::partial(stream).into_iter().chain(Self::crash(stream))
    }

    fn all(stream: &Stream) -> impl Iterator<Item = Self> {
        stream.entries().map(Self::entry).chain(Self::lines(stream))
    }

    fn is(self, due: Due) -> bool {
        match due {
            Due::All => true,
            Due::OpenEnded => self.is_open_ended,
            Due::By(time) => self.deadline <= time,
            Due::BegunBy(sequence) => self.sequence <= sequence,
        }
    }
}

impl Merger {
    /// Releases what is due in these streams, in the order of the first lines.
    pub fn release(&mut self, streams: &[StreamId], due: Due, reason: Reason, now: u64, output: &mut dyn Output) {
        let mut order = std::mem::take(&mut self.order);
        for &id in streams {
            if Held::partial(self.stream(id)).is_some_and(|held| held.is(due)) {
                self.with_stream(id, now, output, |stream, cx| stream.finish_partial(Some(reason), cx));
            }
            if Held::crash(self.stream(id)).is_some_and(|held| held.is(due)) {
                self.with_stream(id, now, output, Stream::replay_crash_lines);
            }
            let entries = self.stream(id).entries().filter(|entry| Held::entry(entry).is(due));
            order.extend(entries.map(|entry| (entry.sequence, id, entry.trace_id)));
        }
        order.sort_unstable();
        for (_, id, trace_id) in order.drain(..) {
            self.with_stream(id, now, output, |stream, cx| stream.release(trace_id, Some(reason), cx));
        }
        self.order = order;
        if !self.waiting.is_empty() {
            streams.iter().filter(|id| self.slots[**id].size == 0).for_each(|id| _ = self.waiting.remove(id));
        }
    }

    /// Releases what may not wait for the next batch.
    pub fn end_batch(&mut self, hold: Hold, reason: Reason, now: u64, output: &mut dyn Output) {
        let mut touched = std::mem::take(&mut self.touched);
        match hold {
            Hold::All => {}
            Hold::Open => self.release(&touched, Due::OpenEnded, reason, now, output),
            Hold::None => self.release(&touched, Due::All, reason, now, output),
        }
        for id in touched.drain(..) {
            let slot = &mut self.slots[id];
            slot.is_touched = false;
            slot.stream.plain.shrink();
            if slot.size > 0 {
                self.waiting.insert(id);
            } else if !self.waiting.is_empty() {
                self.waiting.remove(&id);
            }
        }
        self.touched = touched;
    }

    pub fn next_deadline(&self) -> Option<u64> {
        self.holding().flat_map(|(_, slot)| Held::all(&slot.stream)).map(|held| held.deadline).min()
    }

    /// The streams that have something due.
    pub fn due(&self, due: Due) -> Vec<StreamId> {
        let is_due = |slot: &Slot| Held::all(&slot.stream).any(|held| held.is(due));
        let mut streams: Vec<_> = self.holding().filter(|(_, slot)| is_due(slot)).map(|(id, _)| id).collect();
        streams.sort_unstable();
        streams
    }

    /// Restarts a stream's deadlines.
    pub fn postpone(&mut self, id: StreamId, now: u64) {
        self.slots[id].stream.postpone(now, now.saturating_add(self.options.flush_timeout_ms));
    }

    #[inline]
    pub fn is_over_limit(&self) -> bool {
        self.held_bytes > self.options.max_held_bytes || self.has_too_many_streams()
    }

    /// Whether holding `line` would make nothing leave early. Only then can it wait to be fed with no record changing.
    #[inline]
    pub fn has_room(&self, line: &Unwrapped) -> bool {
        let frame = &line.frame;
        let bytes = line.original.len() + frame.before.len() + frame.after.len() + frame.wrapper.len();
        self.held_bytes + 2 * (size_of::<HeldEntry>() + bytes) <= self.options.max_held_bytes
            && !self.has_too_many_streams()
            && self.options.split_joined != SplitJoined::On
    }

    #[inline]
    fn has_too_many_streams(&self) -> bool {
        self.slots.len() > self.options.max_streams || self.key_bytes > MAX_KEY_BYTES
    }

    /// The streams to evict, if there are too many: idle ones first, then those that have held something longest.
    ///
    /// Choosing takes a sort, so a sixteenth more than necessary go. That keeps the time per line constant.
    pub fn surplus_streams(&self) -> Vec<StreamId> {
        if !self.has_too_many_streams() {
            return Vec::new();
        }
        let oldest_held = |id: StreamId| Held::all(self.stream(id)).map(|held| held.sequence).min();
        let mut streams: Vec<_> = self.streams().collect();
        streams.sort_by_cached_key(|id| (oldest_held(*id), self.slots[*id].last_used));
        streams.truncate(self.slots.len().saturating_sub(self.options.max_streams).max(1) + self.slots.len() / 16);
        streams
    }

    /// What has to leave if too many bytes are held: the oldest, and again a sixteenth more than necessary.
    pub fn surplus_bytes(&self) -> Option<Due> {
        let limit = self.options.max_held_bytes;
        let mut surplus = self.held_bytes.checked_sub(limit + 1)? + limit / 16;
        let mut sizes = Vec::new();
        for (_, Slot { stream, size, .. }) in self.holding() {
            let in_entries: usize = stream.entries().map(HeldEntry::size).sum();
            sizes.extend(stream.entries().map(|entry| (entry.sequence, entry.size())));
            sizes.extend(Held::lines(stream).map(|held| held.sequence).max().map(|last| (last, size - in_entries)));
        }
        sizes.sort_unstable();
        let last = sizes.iter().find(|(_, size)| surplus.checked_sub(*size).map(|rest| surplus = rest).is_none());
        Some(last.map_or(Due::All, |(sequence, _)| Due::BegunBy(*sequence)))
    }
}
