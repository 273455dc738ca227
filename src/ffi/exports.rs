//! The symbols that Fluent Bit looks up, and their callbacks, which only convert arguments.

#![allow(non_upper_case_globals, reason = "Fluent Bit derives these names from the file's")]

use super::delivery::Timer;
use super::filter::Filter;
use super::guard::{self, guard};
use super::host::{Instance, Level};
use super::inputs::{self, Input};
use super::metrics::Metrics;
use super::sys::{self, FilterCallback, FilterPlugin, InputPlugin, Opaque};
use super::{alloc, config_map};
use crate::config::Config;
use std::ffi::{c_char, c_int, c_void};

#[unsafe(no_mangle)]
static mut filter_klog_plugin: FilterPlugin = FilterPlugin {
    event_type: 0,
    flags: 0,
    name: c"klog".as_ptr(),
    description: c"Merge and enrich Kubernetes control-plane logs".as_ptr(),
    config_map: std::ptr::null(),
    cb_pre_run: 0,
    cb_init: Some(init),
    cb_filter: Some(filter),
    cb_exit: Some(exit),
    padding: [0; 32],
};

#[unsafe(no_mangle)]
static mut in_klog_flush_plugin: InputPlugin = InputPlugin {
    kind: 0,
    proxy: 0,
    flags: sys::INPUT_PRIVATE,
    name: c"klog_flush".as_ptr(),
    description: c"Delivers the lines that the klog filter held".as_ptr(),
    config_map: 0,
    cb_init: Some(init_input),
    other_callbacks: [0; 5],
    cb_pause: Some(pause),
    padding: [0; 64],
};

/// Runs when the library is loaded, which is before the host copies the plugin's structure.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn on_load() {
        if let Some(map) = guard(config_map::build) {
            // SAFETY: nothing else can reach the structure until the library has been loaded.
            unsafe { filter_klog_plugin.config_map = map };
        }
    }
    on_load
};

unsafe extern "C" fn init(instance: Opaque, host_config: Opaque, _: Opaque) -> c_int {
    // SAFETY: the host keeps the instance until after `exit`.
    let Some(instance) = guard(|| unsafe { Instance::new(instance) }).flatten() else { return -1 };
    // SAFETY: the host's own config, on the thread that it starts its filters on.
    let result = guard(|| unsafe { start(instance, host_config) }).unwrap_or_else(|| Err(guard::last_panic()));
    result.map_err(|message| guard(|| instance.log(Level::Error, &message))).map_or(-1, |()| 0)
}

/// # Safety
/// As for [`Timer::start`].
unsafe fn start(instance: Instance, host_config: Opaque) -> Result<(), String> {
    guard::capture_panics();
    let layout = instance.layout(filter as FilterCallback as usize);
    let properties = instance.properties(layout.as_ref());
    let config = Config::from_pairs(properties.iter().map(|(key, value)| (key.as_str(), value.as_str())));
    let config = config.map_err(|error| error.to_string())?;
    let period_ms = (config.merge.flush_timeout_ms / 4).clamp(10, 100) as i32;
    // SAFETY: the layout was checked, and an instance's metrics live as long as it does.
    let metrics = layout.as_ref().and_then(|layout| unsafe { Metrics::new(layout.cmt, &instance.name()) });

    let context: Opaque = Box::into_raw(Box::new(Filter::new(instance, config, metrics))).cast();
    // SAFETY: it was just made, and only shared references to it exist until `exit`.
    let filter = unsafe { &*context.cast::<Filter>() };
    instance.set_context(context);
    filter.connect(match layout {
        None => Err("this Fluent Bit's layout is unknown"),
        Some(layout) if layout.is_processor => Err("a processor cannot deliver records later"),
        Some(_) => {
            // SAFETY: the caller's promise, and the context is freed only after the event loop has ended.
            unsafe { Timer::start(host_config, context, tick, period_ms) }.ok_or("the flush timer could not be started")
        }
    });
    Ok(())
}

/// # Safety
/// `context` is null, as for an inactive processor, or came from [`start`] and has not been through [`exit`].
unsafe fn with_filter<T>(context: Opaque, work: impl FnOnce(&Filter) -> T) -> Option<T> {
    // SAFETY: the caller's promise. Threads can share a filter, which is `Sync`.
    unsafe { context.cast::<Filter>().as_ref() }.and_then(|filter| guard(|| work(filter)))
}

unsafe extern "C" fn filter(
    chunk: *const c_void,
    length: usize,
    tag: *const c_char,
    tag_length: c_int,
    out: *mut *mut c_void,
    out_length: *mut usize,
    _instance: Opaque,
    input: Opaque,
    context: Opaque,
    _config: Opaque,
) -> c_int {
    // SAFETY: the host lends the chunk and the tag for this call, and gives two places for the result. A filter
    // with a timer is under `filters:`, where `input` is an input.
    unsafe {
        let tag = guard::bytes(tag.cast(), tag_length.max(0) as usize);
        let (input, chunk) = (|| Input::new(input), guard::bytes(chunk, length));
        let Some(records) = with_filter(context, |filter| filter.filter(input, tag, chunk)).flatten() else {
            return sys::FILTER_NOTOUCH;
        };
        (*out, *out_length) = alloc::hand_over(records);
    }
    sys::FILTER_MODIFIED
}

unsafe extern "C" fn tick(_config: Opaque, context: Opaque) {
    // SAFETY: the timer was given this context.
    unsafe { with_filter(context, Filter::tick) };
}

/// Only an input that the filter made can start.
unsafe extern "C" fn init_input(_input: Opaque, _config: Opaque, data: Opaque) -> c_int {
    if data == inputs::marker() { 0 } else { -1 }
}

unsafe extern "C" fn pause(context: Opaque, _config: Opaque) {
    // SAFETY: only the shutdown input is given this context, and the host pauses its inputs before it ends its filters.
    unsafe { with_filter(context, Filter::stop) };
}

unsafe extern "C" fn exit(context: Opaque, _config: Opaque) -> c_int {
    // SAFETY: this is the context's last use, and `start` made it from a box.
    unsafe {
        with_filter(context, Filter::close);
        if !context.is_null() {
            guard(|| drop(Box::from_raw(context.cast::<Filter>())));
        }
    }
    0
}
