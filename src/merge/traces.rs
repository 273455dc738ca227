//! A stream's traces: those that are open, and the last few that left before their `END`.

use super::context::Context;
use super::entry::Reason;
use super::held::{HeldEntry, State};

const MAX_OPEN: usize = 1024;
const MAX_REMEMBERED: usize = 32;

#[derive(Debug, Default)]
pub struct Traces {
    /// Oldest first.
    ids: Vec<u64>,
    #[allow(clippy::vec_box, reason = "entries move between this list and a pool, and are large")]
    entries: Vec<Box<HeldEntry>>,
    held: usize,
    bytes: usize,
    /// The merger's, while it works on this stream. Otherwise it is empty.
    pub pool: Pool,
}

impl Traces {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn get(&self, id: u64) -> Option<&HeldEntry> {
        Some(&self.entries[self.position(id)?])
    }

    pub fn held(&self) -> impl Iterator<Item = &HeldEntry> {
        self.entries.iter().map(|entry| &**entry).filter(|entry| entry.is_held())
    }

    pub fn postpone(&mut self, deadline: u64) {
        self.entries.iter_mut().for_each(|entry| entry.deadline = deadline);
    }

    fn position(&self, id: u64) -> Option<usize> {
        self.ids.iter().rposition(|known| *known == id)
    }

    /// Makes room for a new trace, in place of any with the same id.
    pub fn insert(&mut self, id: u64, cx: &mut Context) -> &mut HeldEntry {
        self.update(id, cx, |entry, cx| {
            entry.release(None, cx);
            entry.state = State::Closed;
        });
        let oldest = (self.held >= MAX_OPEN).then(|| self.held().next()).flatten().and_then(|entry| entry.trace_id);
        if let Some(oldest) = oldest {
            self.update(oldest, cx, |entry, cx| {
                entry.release(Some(Reason::OpenTraces), cx);
            });
        }
        self.ids.push(id);
        self.entries.push(self.pool.pop().unwrap_or_default());
        self.entries.last_mut().expect("it was just pushed")
    }

    /// Changes a trace if it is known, and sends it off if it has closed. Returns whether it can still be continued.
    pub fn update(&mut self, id: u64, cx: &mut Context, change: impl FnOnce(&mut HeldEntry, &mut Context)) -> bool {
        let Some(at) = self.position(id) else { return false };
        let entry = &mut self.entries[at];
        let others_held = self.held - usize::from(entry.is_held());
        let others_bytes = self.bytes - entry.size();
        change(entry, cx);
        let is_closed = entry.state == State::Closed;
        if is_closed {
            entry.release(None, cx);
        }
        self.held = others_held + usize::from(entry.is_held());
        self.bytes = others_bytes + entry.size();
        if is_closed {
            self.forget(at);
        } else if !entry.is_held() {
            self.pool.take_buffers(entry);
            if self.entries.len() - self.held > MAX_REMEMBERED
                && let Some(oldest) = self.entries.iter().position(|entry| !entry.is_held())
            {
                self.forget(oldest);
            }
        }
        !is_closed
    }

    fn forget(&mut self, at: usize) {
        self.ids.remove(at);
        self.pool.push(self.entries.remove(at));
    }
}

/// Entries that are free to be used again, so that an ordinary trace allocates nothing.
#[derive(Debug, Default)]
#[allow(clippy::vec_box, reason = "entries move between this pool and the streams, and are large")]
pub struct Pool(Vec<Box<HeldEntry>>);

impl Pool {
    const MAX: usize = 8;

    fn pop(&mut self) -> Option<Box<HeldEntry>> {
        // One with buffers first.
        let at = self.0.iter().rposition(|entry| entry.text.capacity() > 0).or(self.0.len().checked_sub(1))?;
        Some(self.0.swap_remove(at))
    }

    fn push(&mut self, mut entry: Box<HeldEntry>) {
        if self.0.len() < Self::MAX {
            entry.shrink();
            self.0.push(entry);
        }
    }

    /// Takes the buffers of a trace that is only remembered.
    fn take_buffers(&mut self, remembered: &mut HeldEntry) {
        remembered.shrink();
        if let Some(free) = self.0.iter_mut().find(|entry| entry.text.capacity() == 0) {
            std::mem::swap(&mut free.text, &mut remembered.text);
            std::mem::swap(&mut free.frame, &mut remembered.frame);
        }
        remembered.free_buffers();
    }
}
