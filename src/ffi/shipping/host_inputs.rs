//! Appending to the host's inputs from inside a processor.
//!
//! A processor runs before the host chooses a chunk for its records. So an append from here cannot evict the chunk
//! that the host is about to write to, as one from a filter call could.

use crate::ffi::inputs::{Host, Input};
use std::cell::Cell;

thread_local! {
    static IS_ENGINE_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// A filter under `filters:` calls this at its start, which is always on the engine's thread.
pub fn mark_engine_thread() {
    IS_ENGINE_THREAD.set(true);
}

/// The host, for the length of a call on the engine's thread. Its inputs and databases belong to that thread.
#[derive(Clone, Copy)]
pub struct EngineThread(pub Host);

impl EngineThread {
    pub fn current(host: Host) -> Option<Self> {
        IS_ENGINE_THREAD.get().then_some(Self(host))
    }

    /// A private input that keeps up to `limit` of chunks in memory, and refuses more.
    pub fn create_memory_input(self, alias: &str, limit: &std::ffi::CStr) -> Option<Input> {
        let input = self.0.create(alias, None)?;
        // SAFETY: the input is alive, this is its thread, and the host only reads the strings.
        let result =
            unsafe { (self.0.api.flb_input_set_property)(input.raw(), c"mem_buf_limit".as_ptr(), limit.as_ptr()) };
        (result == 0).then_some(input)
    }
}
