//! The streams, and the guard around the work on each.

use super::context::Context;
use super::options::Options;
use super::output::{Output, StreamId, StreamKey};
use super::stream::Stream;
use super::traces::Pool;
use crate::fault;
use crate::line::{Source, Unwrapped};
use foldhash::{HashMap, HashSet};
use slab::Slab;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// Enough for the highest `max_streams`.
const STREAM_ID_BITS: u32 = 21;

#[derive(Debug)]
pub(super) struct Slot {
    pub stream: Stream,
    key: Arc<[u8]>,
    /// What it adds to `held_bytes`.
    pub size: usize,
    /// The sequence number of its last line.
    pub last_used: u64,
    /// Whether it is in `touched`.
    pub is_touched: bool,
}

#[derive(Debug)]
pub struct Merger {
    pub(super) options: Options,
    pub(super) slots: Slab<Slot>,
    index: HashMap<Arc<[u8]>, StreamId>,
    /// The streams that got a line in this batch.
    pub(super) touched: Vec<StreamId>,
    /// The streams that held something when their last batch ended. With those in `touched`, no other holds anything.
    pub(super) waiting: HashSet<StreamId>,
    pub(super) held_bytes: usize,
    pub(super) key_bytes: usize,
    /// Scratch for putting entries in order.
    pub(super) order: Vec<(u64, StreamId, Option<u64>)>,
    /// How many lines it has had.
    sequence: u64,
    pool: Pool,
}

impl Merger {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            slots: Slab::new(),
            index: HashMap::default(),
            touched: Vec::new(),
            waiting: HashSet::default(),
            held_bytes: 0,
            key_bytes: 0,
            order: Vec::new(),
            sequence: 0,
            pool: Pool::default(),
        }
    }

    pub fn find(&self, key: &[u8]) -> Option<StreamId> {
        self.index.get(key).copied()
    }

    /// `key` starts with an encoded source.
    pub fn create(&mut self, key: &[u8]) -> StreamId {
        let key: Arc<[u8]> = key.into();
        let slot = Slot { stream: Stream::default(), key: key.clone(), size: 0, last_used: 0, is_touched: false };
        let id = self.slots.insert(slot);
        self.key_bytes += key.len();
        self.index.insert(key, id);
        id
    }

    /// Forgets a stream that holds nothing.
    pub fn remove(&mut self, id: StreamId) {
        let slot = self.slots.remove(id);
        self.index.remove(&slot.key);
        self.waiting.remove(&id);
        self.key_bytes -= slot.key.len();
        self.held_bytes -= slot.size;
        if slot.is_touched {
            self.touched.retain(|touched| *touched != id);
        }
    }

    /// Gives a stream its next line.
    #[inline]
    pub fn feed(&mut self, id: StreamId, line: &Unwrapped, now: u64, output: &mut dyn Output) {
        self.sequence += 1;
        let slot = &mut self.slots[id];
        slot.last_used = self.sequence;
        if !std::mem::replace(&mut slot.is_touched, true) {
            self.touched.push(id);
        }
        let is_done = self.with_stream(id, now, output, |stream, cx| {
            fault::strike(line.text, b"merge");
            stream.push(line, cx);
        });
        if !is_done {
            self.pass_all_held(now, output);
            output.pass(self.key(id), line);
        }
    }

    /// After a panic in one stream, the text that the others hold leaves as it is too: they share its buffers.
    #[cold]
    fn pass_all_held(&mut self, now: u64, output: &mut dyn Output) {
        for id in Vec::from_iter(self.holding().map(|(id, _)| id)) {
            self.with_stream(id, now, output, reset);
        }
    }

    /// Tells a stream that a record came which has no line to read.
    pub fn interrupt(&mut self, id: StreamId, now: u64, output: &mut dyn Output) {
        self.with_stream(id, now, output, Stream::interrupt);
    }

    /// Returns false if `work` panicked. The stream's state is then in doubt, so its text leaves as it is.
    #[inline]
    pub(super) fn with_stream(
        &mut self,
        id: StreamId,
        now: u64,
        output: &mut dyn Output,
        work: impl FnOnce(&mut Stream, &mut Context),
    ) -> bool {
        let Slot { stream, key, size, .. } = &mut self.slots[id];
        let key = StreamKey { id, bytes: key };
        let cx = &mut Context { options: &self.options, output, stream: key, now, sequence: self.sequence };
        // The streams share one pool, which is lent to the one in hand.
        std::mem::swap(&mut stream.traces.pool, &mut self.pool);
        let is_done = catch_unwind(AssertUnwindSafe(|| work(stream, cx))).is_ok();
        std::mem::swap(&mut stream.traces.pool, &mut self.pool);
        if !is_done {
            cx.output.count_panic();
            reset(stream, cx);
        }
        self.sequence = self.sequence.max(cx.sequence);
        let old_size = std::mem::replace(size, stream.size());
        self.held_bytes = self.held_bytes + *size - old_size;
        is_done
    }

    pub fn stream(&self, id: StreamId) -> &Stream {
        &self.slots[id].stream
    }

    pub fn key(&self, id: StreamId) -> StreamKey<'_> {
        StreamKey { id, bytes: &self.slots[id].key }
    }

    pub fn source(&self, id: StreamId) -> Source<'_> {
        Source::of_key(&self.slots[id].key)
    }

    pub fn streams(&self) -> impl Iterator<Item = StreamId> {
        self.slots.iter().map(|(id, _)| id)
    }

    /// Calls `take` with each held line, its stream's key, and a number that is its own for as long as it is held.
    pub fn held_lines(&self, mut take: impl FnMut(&[u8], u64, &Unwrapped)) {
        let mut holding: Vec<_> = self.holding().collect();
        holding.sort_unstable_by_key(|(id, _)| *id);
        for (id, slot) in holding {
            let lines = slot.stream.held_lines();
            lines.iter().for_each(|(number, line)| take(&slot.key, number << STREAM_ID_BITS | id as u64, line));
        }
    }

    /// The streams that hold something, in no order. Idle streams cost nothing here.
    pub(super) fn holding(&self) -> impl Iterator<Item = (StreamId, &Slot)> {
        let touched = self.touched.iter().filter(|id| !self.waiting.contains(id));
        self.waiting.iter().chain(touched).map(|id| (*id, &self.slots[*id])).filter(|(_, slot)| slot.size > 0)
    }
}

/// Passes on the text that a stream holds, and makes it as new.
#[cold]
fn reset(stream: &mut Stream, cx: &mut Context) {
    std::mem::take(stream).held_lines().iter().for_each(|(_, line)| cx.pass(line));
}
