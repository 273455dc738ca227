//! The boundary: no panic crosses it, and pointers become slices in one place.

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

/// Runs `work`; `None` if it panicked.
pub fn guard<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Keeps panic messages for [`last_panic`] instead of printing them. The hook is this library's alone, because a
/// Rust shared library has its own copy of the standard library.
pub fn capture_panics() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| std::panic::set_hook(Box::new(|panic| *lock(&LAST_PANIC) = panic.to_string())));
}

pub fn last_panic() -> String {
    lock(&LAST_PANIC).clone()
}

/// Locks even after a panic: the engine repairs its own state.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A null pointer gives an empty slice.
///
/// # Safety
/// `data` is null, or points to `length` bytes that stay unchanged for `'a`.
pub unsafe fn bytes<'a>(data: *const c_void, length: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if data.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(data.cast(), length) } }
}

/// # Safety
/// `text` is null or a C string.
pub unsafe fn string(text: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// A C string with no control characters, fit for a terminal.
pub fn printable(text: &str) -> std::ffi::CString {
    let clean: String = text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    std::ffi::CString::new(clean).unwrap_or_default()
}
