//! The Lua module, for the `lua` transform of Vector: `require("klog").new(options)` returns its hooks.
//!
//! A Lua error is a `longjmp`. So the functions here do their work first, and call what can raise one only when they
//! own nothing that has to be dropped. Only `hooks.lua` can reach them.

mod batch;
mod event;
mod stack;
mod sys;
mod transform;

use super::guard::{capture_panics, guard, last_panic};
use stack::{Stack, Value};
use std::ffi::c_int;
use std::io::Write;
use std::ptr::{null, null_mut};
use sys::{Api, State};
use transform::Transform;

const HOOKS: &str = include_str!("hooks.lua");
/// The cause of a refusal is cut to this length.
const MAX_CAUSE: usize = 2048;

/// What Lua's `require "klog"` calls.
///
/// # Safety
/// Only Lua may call it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn luaopen_klog(state: State) -> c_int {
    // SAFETY: the state is the caller's.
    let Some(api) = Api::get().filter(|api| unsafe { (api.version)(state) } == sys::VERSION) else {
        let _ = writeln!(std::io::stderr(), "klog: this module needs a host that exports Lua 5.4");
        return 0;
    };
    capture_panics();
    // SAFETY: a C function has room for twenty values, and this frame owns nothing.
    unsafe {
        if (api.loadbufferx)(state, HOOKS.as_ptr().cast(), HOOKS.len(), c"=klog".as_ptr(), c"t".as_ptr()) != 0 {
            return (api.error)(state);
        }
        for function in [create, push, flush, destroy] {
            (api.pushcclosure)(state, function, 0);
        }
        push_text(api, state, env!("CARGO_PKG_VERSION").as_bytes());
        (api.callk)(state, 5, 1, 0, null());
    }
    1
}

/// `create(words)` returns a handle, and the cause if the options are refused.
unsafe extern "C" fn create(state: State) -> c_int {
    let Some(api) = Api::get() else { return 0 };
    // SAFETY: Lua is the caller. A handle's memory is aligned for a pointer, and has room for one.
    let (stack, handle) = unsafe {
        let handle = (api.newuserdatauv)(state, size_of::<*mut Transform>(), 0).cast::<*mut Transform>();
        handle.write(null_mut());
        (Stack::new(api, state), &mut *handle)
    };
    let mut cause = [0; MAX_CAUSE];
    let length = match guard(|| Transform::new(&options(stack.argument(1)))).unwrap_or_else(|| Err(last_panic())) {
        Ok(transform) => {
            *handle = Box::into_raw(Box::new(transform));
            0
        }
        Err(text) => (&mut cause[..]).write(crate::text::shorten(&text, MAX_CAUSE).as_bytes()).unwrap_or(0),
    };
    // SAFETY: this frame owns nothing any more.
    unsafe { push_text(api, state, &cause[..length]) };
    2
}

/// `push(handle, log)` returns whether the event was taken, and the three parts of a batch or nils.
unsafe extern "C" fn push(state: State) -> c_int {
    // SAFETY: `hooks.lua` is the caller.
    let Some((stack, Some(transform))) = (unsafe { arguments(state) }) else { return 0 };
    // After a panic the event may have been taken, and must not leave with its secrets.
    let is_taken = guard(|| transform.push(stack.argument(2))).unwrap_or(transform.redacts);
    // SAFETY: this frame owns nothing.
    unsafe {
        (stack.api.pushboolean)(state, is_taken.into());
        transform.take_batch().iter().for_each(|part| push_text(stack.api, state, part));
    }
    4
}

/// `flush(handle, is_end)` returns the three parts of a batch, or nils.
unsafe extern "C" fn flush(state: State) -> c_int {
    // SAFETY: `hooks.lua` is the caller.
    let Some((stack, Some(transform))) = (unsafe { arguments(state) }) else { return 0 };
    guard(|| transform.flush(matches!(stack.argument(2), Value::Boolean(true))));
    // SAFETY: this frame owns nothing.
    transform.take_batch().iter().for_each(|part| unsafe { push_text(stack.api, state, part) });
    3
}

/// `destroy(handle)` leaves a handle that takes no events.
unsafe extern "C" fn destroy(state: State) -> c_int {
    let Some(api) = Api::get() else { return 0 };
    // SAFETY: `hooks.lua` is the caller, and a handle holds null or the only pointer to its transform.
    unsafe {
        let transform = (api.touserdata)(state, 1).cast::<*mut Transform>().replace(null_mut());
        guard(|| drop((!transform.is_null()).then(|| Box::from_raw(transform))));
    }
    0
}

/// # Safety
/// The first argument of the running function is a handle from [`create`], and the result is used only in that call.
unsafe fn arguments<'a>(state: State) -> Option<(Stack, Option<&'a mut Transform>)> {
    let api = Api::get()?;
    // SAFETY: the caller's promise. A Lua state runs one function at a time.
    unsafe { Some((Stack::new(api, state), (api.touserdata)(state, 1).cast::<*mut Transform>().read().as_mut())) }
}

/// Pushes a string, or nil in place of an empty one.
///
/// # Safety
/// The stack has room, and the Rust frames up to Lua own nothing: this raises an error if memory runs out.
unsafe fn push_text(api: &Api, state: State, text: &[u8]) {
    // SAFETY: the caller's promise.
    unsafe {
        if text.is_empty() {
            (api.pushnil)(state);
        } else {
            (api.pushlstring)(state, text.as_ptr().cast(), text.len());
        }
    }
}

/// The pairs in a list of keys and values.
fn options(list: Value) -> Vec<(String, String)> {
    let mut words = Vec::new();
    if let Value::Table(list) = list {
        list.items(|word| {
            let Value::String(word) = word else { return None };
            words.push(String::from_utf8_lossy(word).into_owned());
            Some(())
        });
    }
    words.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect()
}
