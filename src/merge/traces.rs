//! A stream's traces: those that are open, and the last few that left before their `END`.

use super::entry::{Entry, Parting, State};
use super::{Context, Sink};
use crate::stats::Reason;

pub const MAX_OPEN: usize = 1024;
const MAX_REMEMBERED: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Traces {
    /// Oldest first.
    ids: Vec<u64>,
    #[allow(clippy::vec_box, reason = "entries move between this list and a pool, and are large")]
    entries: Vec<Box<Entry>>,
    held: usize,
    bytes: usize,
}

impl Traces {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn get(&self, id: u64) -> Option<&Entry> {
        Some(&self.entries[self.position(id)?])
    }

    /// Whether a new trace with this id would leave the others as they are.
    pub fn has_room_for(&self, id: u64) -> bool {
        self.held < MAX_OPEN && self.position(id).is_none()
    }

    pub fn held(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().map(|entry| &**entry).filter(|entry| entry.is_held())
    }

    pub fn postpone(&mut self, now: u64) {
        self.entries.iter_mut().for_each(|entry| entry.touched = now);
    }

    fn position(&self, id: u64) -> Option<usize> {
        self.ids.iter().rposition(|known| *known == id)
    }

    /// Makes room for a new trace, in place of any with the same id.
    pub fn insert(&mut self, id: u64, anchor: &mut Option<i64>, cx: &mut Context<impl Sink>) -> &mut Entry {
        self.update(id, anchor, cx, |entry, anchor, cx| {
            entry.leave(Parting::Final, anchor, cx);
            entry.state = State::Closed;
        });
        let oldest = (self.held >= MAX_OPEN).then(|| self.held().next()).flatten().and_then(|entry| entry.trace_id);
        if let Some(oldest) = oldest {
            self.update(oldest, anchor, cx, |entry, anchor, cx| {
                _ = entry.leave(Parting::Early(Reason::OpenTraces), anchor, cx)
            });
        }
        self.ids.push(id);
        self.entries.push(cx.pool.pop().unwrap_or_default());
        self.entries.last_mut().expect("it was just pushed")
    }

    /// Changes a trace if it is known, and sends it off if it has closed. Returns whether it can still be continued.
    pub fn update<S: Sink>(
        &mut self,
        id: u64,
        anchor: &mut Option<i64>,
        cx: &mut Context<S>,
        change: impl FnOnce(&mut Entry, &mut Option<i64>, &mut Context<S>),
    ) -> bool {
        let Some(at) = self.position(id) else { return false };
        let entry = &mut self.entries[at];
        let (held, bytes) = (self.held - usize::from(entry.is_held()), self.bytes - entry.size());
        change(entry, anchor, cx);
        let is_closed = entry.state == State::Closed;
        if is_closed {
            entry.leave(Parting::Final, anchor, cx);
        }
        (self.held, self.bytes) = (held + usize::from(entry.is_held()), bytes + entry.size());
        if is_closed {
            self.forget(at, cx);
        } else if !entry.is_held() {
            cx.pool.take_buffers(entry);
            if self.entries.len() - self.held > MAX_REMEMBERED
                && let Some(oldest) = self.entries.iter().position(|entry| !entry.is_held())
            {
                self.forget(oldest, cx);
            }
        }
        !is_closed
    }

    fn forget(&mut self, at: usize, cx: &mut Context<impl Sink>) {
        self.ids.remove(at);
        cx.pool.push(self.entries.remove(at));
    }
}

/// Entries that are free to be used again, so that an ordinary trace allocates nothing.
#[derive(Debug, Default)]
#[allow(clippy::vec_box, reason = "entries move between this pool and the streams, and are large")]
pub struct Pool(Vec<Box<Entry>>);

impl Pool {
    const MAX: usize = 8;

    fn pop(&mut self) -> Option<Box<Entry>> {
        // One with buffers first.
        let at = self.0.iter().rposition(|entry| entry.text.capacity() > 0).or(self.0.len().checked_sub(1))?;
        Some(self.0.swap_remove(at))
    }

    fn push(&mut self, mut entry: Box<Entry>) {
        if self.0.len() < Self::MAX {
            entry.shrink();
            self.0.push(entry);
        }
    }

    /// Takes the buffers of a trace that is only remembered.
    fn take_buffers(&mut self, remembered: &mut Entry) {
        remembered.shrink();
        if let Some(free) = self.0.iter_mut().find(|entry| entry.text.capacity() == 0) {
            std::mem::swap(&mut free.text, &mut remembered.text);
            std::mem::swap(&mut free.frame, &mut remembered.frame);
        }
        remembered.free_buffers();
    }
}
