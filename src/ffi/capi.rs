//! The C API, for hosts other than Fluent Bit. `build.rs` makes the header from this file.

use super::clock::set_wall_clock;
use super::guard::{self, guard};
use crate::config::Config;
use crate::line::Source;
use crate::record::{Engine, Outcome};
use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int, c_void};

/// The call succeeded.
pub const KLOG_OK: c_int = 0;
/// The call failed, and `klog_last_error` says why.
pub const KLOG_ERROR: c_int = -1;

/// An engine. One thread at a time may use it.
pub struct KlogEngine {
    engine: Engine,
    out: Vec<u8>,
}

// C may move an engine to another thread.
const _: () = {
    const fn can_be_moved<T: Send>() {}
    can_be_moved::<KlogEngine>();
};

/// An option, named and spelled as for the Fluent Bit filter.
#[repr(C)]
pub struct KlogOption {
    /// Its name.
    pub key: *const c_char,
    /// Its value.
    pub value: *const c_char,
}

/// Receives MessagePack log events. The tag and the events are lent for the call, which must not use the engine.
pub type KlogOutput = Option<
    unsafe extern "C" fn(user: *mut c_void, tag: *const c_char, tag_len: usize, events: *const u8, events_len: usize),
>;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

fn checked<T>(work: impl FnOnce() -> Result<T, String>) -> Option<T> {
    let result = guard(work).unwrap_or_else(|| Err("caught a panic".into()));
    result.map_err(|message| LAST_ERROR.try_with(|last| last.replace(guard::printable(&message)))).ok()
}

/// Creates an engine from `count` options. Returns NULL if one is wrong. The caller frees it with `klog_engine_free`.
///
/// # Safety
/// `options` points to `count` options, whose keys and values are C strings. It may be NULL if `count` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn klog_engine_new(options: *const KlogOption, count: usize) -> *mut KlogEngine {
    let engine = checked(|| {
        // SAFETY: the caller's promise, and null pointers are refused.
        let read = |index| unsafe {
            let option = options.as_ref().map(|_| &*options.add(index))?;
            guard::string(option.key).zip(guard::string(option.value))
        };
        let pairs: Vec<_> =
            (0..count).map(read).collect::<Option<_>>().ok_or("an option, its key or its value is NULL")?;
        let config = Config::from_pairs(pairs.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        Ok(Box::new(KlogEngine { engine: Engine::new(config.map_err(|error| error.to_string())?), out: Vec::new() }))
    });
    engine.map_or(std::ptr::null_mut(), Box::into_raw)
}

/// Takes a chunk of Fluent Bit log events, and calls `output` with the events that are ready, if there are any.
///
/// `now_ms` is the time on any clock that never goes back. What cannot be read passes through unchanged.
///
/// # Safety
/// `engine` is from `klog_engine_new`. `tag` and `chunk` point to that many bytes, or are NULL with a length of 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn klog_engine_process(
    engine: *mut KlogEngine,
    tag: *const c_char,
    tag_len: usize,
    chunk: *const u8,
    chunk_len: usize,
    now_ms: u64,
    output: KlogOutput,
    user: *mut c_void,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        with_engine(engine, output, user, |KlogEngine { engine, out }, deliver| {
            if tag.is_null() && tag_len > 0 || chunk.is_null() && chunk_len > 0 {
                return Err("the tag or the chunk is NULL but has a length".into());
            }
            let (source, chunk) =
                (Source { input: 0, tag: guard::bytes(tag.cast(), tag_len) }, guard::bytes(chunk.cast(), chunk_len));
            out.clear();
            out.shrink_to(4 * chunk.len().max(1 << 18));
            let events = match engine.process(source, chunk, now_ms, out) {
                Outcome::Unchanged => chunk,
                Outcome::Rewritten => out,
            };
            deliver(source, events);
            Ok(())
        })
    }
}

/// Calls `output` with the entries that have waited too long, once for each tag. Call it several times a second.
///
/// With `everything`, all that is held leaves: do that at the end of the input.
///
/// # Safety
/// `engine` is from `klog_engine_new`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn klog_engine_flush(
    engine: *mut KlogEngine,
    now_ms: u64,
    everything: bool,
    output: KlogOutput,
    user: *mut c_void,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        with_engine(engine, output, user, |KlogEngine { engine, .. }, deliver| {
            if everything {
                engine.drain(now_ms, deliver)
            } else {
                engine.expire(now_ms, deliver)
            }
            Ok(())
        })
    }
}

/// Frees an engine and whatever it still holds. NULL is ignored.
///
/// # Safety
/// `engine` is NULL or from `klog_engine_new`, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn klog_engine_free(engine: *mut KlogEngine) {
    if !engine.is_null() {
        // SAFETY: the caller's promise.
        guard(|| drop(unsafe { Box::from_raw(engine) }));
    }
}

/// Why the last call on this thread failed; empty if none has. The library owns it, until the next failure.
#[unsafe(no_mangle)]
pub extern "C" fn klog_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// # Safety
/// `engine` is null or from `klog_engine_new`, and `output` can be called with `user`.
unsafe fn with_engine(
    engine: *mut KlogEngine,
    output: KlogOutput,
    user: *mut c_void,
    work: impl FnOnce(&mut KlogEngine, &dyn Fn(Source, &[u8]) -> bool) -> Result<(), String>,
) -> c_int {
    let done = checked(|| {
        // SAFETY: the caller's promise.
        let (engine, output) = unsafe { engine.as_mut() }.zip(output).ok_or("the engine or the output is NULL")?;
        set_wall_clock(&mut engine.engine);
        work(engine, &|Source { tag, .. }, events| {
            if !events.is_empty() {
                // SAFETY: the caller's promise, and both slices outlive the call.
                unsafe { output(user, tag.as_ptr().cast(), tag.len(), events.as_ptr(), events.len()) };
            }
            true
        })
    });
    done.map_or(KLOG_ERROR, |()| KLOG_OK)
}
