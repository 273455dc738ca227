//! The chunk being written. Records that pass through are not copied until something else has to be written.

use std::ops::Range;

pub struct Output<'a> {
    out: &'a mut Vec<u8>,
    chunk: &'a [u8],
    /// The part of the chunk that comes next in the output but has not been copied.
    pending: Range<usize>,
    is_started: bool,
}

impl<'a> Output<'a> {
    pub fn new(out: &'a mut Vec<u8>, chunk: &'a [u8]) -> Self {
        Self { out, chunk, pending: 0..0, is_started: false }
    }

    /// Writes events unchanged.
    #[inline]
    pub fn pass(&mut self, events: &[u8]) {
        let offset = events.as_ptr().addr().wrapping_sub(self.chunk.as_ptr().addr());
        if offset >= self.chunk.len() {
            return self.buffer().extend_from_slice(events);
        }
        if offset != self.pending.end {
            self.buffer();
            self.pending.start = offset;
        }
        self.pending.end = offset + events.len();
    }

    /// How long the buffer is once all that is pending has been copied.
    #[inline]
    pub fn length(&self) -> usize {
        self.out.len() + self.pending.len()
    }

    /// The buffer, for writing the next event.
    #[inline]
    pub fn buffer(&mut self) -> &mut Vec<u8> {
        if !self.is_started {
            self.is_started = true;
            // Enough for nearly any chunk: growing would copy it, and pages that are never touched cost nothing.
            self.out.reserve((self.chunk.len() * 3).min(self.chunk.len() + (4 << 20)) + 512);
        }
        if !self.pending.is_empty() {
            self.out.extend_from_slice(&self.chunk[self.pending.clone()]);
            self.pending.start = self.pending.end;
        }
        self.out
    }

    /// Returns false, having written nothing, if the output would be the chunk itself.
    pub fn finish(mut self) -> bool {
        let is_same = !self.is_started && self.pending == (0..self.chunk.len());
        if !is_same && !self.pending.is_empty() {
            self.buffer();
        }
        !is_same
    }
}
