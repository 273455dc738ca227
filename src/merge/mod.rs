//! Gathers lines into entries, stream by stream. It reads no clock, and hands finished entries to a [`Sink`].
//!
//! Every line that is pushed reaches the sink exactly once: in an entry, or passed through.

mod entry;
mod line;
mod release;
mod stream;
mod traces;

pub use entry::{Entry, Parting};
pub use line::{Carrier, Line, Verbatim};
pub use release::Due;
pub use stream::{Opening, Stream};

use crate::config::Config;
use crate::stats::Reason;
use slab::Slab;
use std::collections::HashMap;
use std::sync::Arc;
use traces::Pool;

/// Where lines go.
pub trait Sink {
    /// Takes an entry's lines. `whole` is its first line if only the start of that is in it. `anchor` is the last
    /// date that its stream gave. Returns false, having taken nothing, if JSON turned out not to be an entry.
    fn entry(&mut self, entry: &mut Entry, whole: Option<&[u8]>, parting: Parting, anchor: &mut Option<i64>) -> bool;
    /// Takes a line that is not klog.
    fn pass(&mut self, line: &Line);
    fn count_early(&mut self, reason: Reason);
}

/// What a stream needs in order to handle a line.
pub struct Context<'a, S> {
    pub sink: &'a mut S,
    pub config: &'a Config,
    pub now: u64,
    /// The line's place among all lines.
    pub sequence: u64,
    /// The line is only the start of one.
    pub is_mid_line: bool,
    pub pool: &'a mut Pool,
}

pub type StreamId = usize;

#[derive(Clone, Debug)]
struct Slot {
    stream: Stream,
    /// The source, then what tells its writers apart.
    key: Arc<[u8]>,
    source_length: usize,
    /// The sequence number of its last line.
    used: u64,
    is_touched: bool,
}

#[derive(Debug, Default)]
pub struct Merger {
    slots: Slab<Slot>,
    index: HashMap<Arc<[u8]>, StreamId>,
    /// The streams that got a line in this call.
    touched: Vec<StreamId>,
    held_bytes: usize,
    key_bytes: usize,
    sequence: u64,
    pool: Pool,
    /// Scratch for putting entries in order.
    order: Vec<(u64, StreamId, Option<u64>)>,
}

impl Merger {
    pub fn find(&self, key: &[u8]) -> Option<StreamId> {
        self.index.get(key).copied()
    }

    pub fn create(&mut self, key: &[u8], source_length: usize) -> StreamId {
        let key: Arc<[u8]> = key.into();
        self.key_bytes += key.len();
        let id = self.slots.insert(Slot {
            stream: Stream::default(),
            key: key.clone(),
            source_length,
            used: 0,
            is_touched: false,
        });
        self.index.insert(key, id);
        id
    }

    /// Forgets a stream and returns it.
    pub fn remove(&mut self, id: StreamId) -> Stream {
        let slot = self.slots.remove(id);
        self.index.remove(&slot.key);
        self.key_bytes -= slot.key.len();
        self.held_bytes = self.held_bytes.saturating_sub(slot.stream.size());
        if slot.is_touched {
            self.touched.retain(|touched| *touched != id);
        }
        slot.stream
    }

    /// Gives a stream the next line, by way of `push`.
    #[inline]
    pub fn feed<S: Sink>(&mut self, id: StreamId, call: Call<S>, push: impl FnOnce(&mut Stream, &mut Context<S>)) {
        self.sequence += 1;
        let slot = &mut self.slots[id];
        slot.used = self.sequence;
        if !std::mem::replace(&mut slot.is_touched, true) {
            self.touched.push(id);
        }
        self.with_stream(id, call, push);
    }

    #[inline]
    fn with_stream<S: Sink>(&mut self, id: StreamId, call: Call<S>, work: impl FnOnce(&mut Stream, &mut Context<S>)) {
        let stream = &mut self.slots[id].stream;
        let others = self.held_bytes - stream.size();
        let Call { sink, config, now } = call;
        let mut cx = Context { sink, config, now, sequence: self.sequence, is_mid_line: false, pool: &mut self.pool };
        work(stream, &mut cx);
        (self.held_bytes, self.sequence) = (others + stream.size(), cx.sequence);
    }

    /// The encoded source of a stream.
    pub fn source(&self, id: StreamId) -> &[u8] {
        &self.slots[id].key[..self.slots[id].source_length]
    }

    pub fn streams(&self) -> impl Iterator<Item = StreamId> {
        self.slots.iter().map(|(id, _)| id)
    }
}

/// What stays the same for all the lines of one call.
pub struct Call<'a, S> {
    pub sink: &'a mut S,
    pub config: &'a Config,
    pub now: u64,
}

impl<S> Call<'_, S> {
    fn again(&mut self) -> Call<'_, S> {
        Call { sink: self.sink, config: self.config, now: self.now }
    }
}
