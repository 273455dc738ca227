//! The symbols that Fluent Bit looks up, and their callbacks, which only convert arguments.

#![allow(non_upper_case_globals, reason = "Fluent Bit derives these names from the file's")]

use super::delivery::Timer;
use super::filter::Filter;
use super::guard::{self, guard};
use super::host::{Instance, Level};
use super::inputs::{self, Input};
use super::metrics::Metrics;
use super::plugin::{Chain, Plugin};
use super::shipping::{self, HOST_OPTIONS, HostOptions, Reshape, Safeguard, Spool};
use super::sys::{self, FilterCallback, FilterPlugin, InputPlugin, Opaque};
use super::{alloc, config_map};
use crate::config::{Config, OPTIONS};
use std::ffi::{c_char, c_int, c_void};
use std::sync::Mutex;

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
    let names = OPTIONS.iter().chain(HOST_OPTIONS).map(|option| option.name);
    let mut properties = instance.properties(layout.as_ref(), names);
    let mut host_options = HostOptions::take_from(&mut properties)?;
    let config = Config::from_pairs(properties.iter().map(|(key, value)| (key.as_str(), value.as_str())));
    let config = config.map_err(|error| error.to_string())?;
    let host_metrics = layout.as_ref().map_or(std::ptr::null_mut(), |layout| layout.cmt);
    if let Some(job) = host_options.job.take() {
        if layout.as_ref().is_some_and(|layout| !layout.is_processor) {
            return Err("recover_rotated and resend_rejected go under a dummy input's processors".into());
        }
        // SAFETY: the caller's promise, and an instance's metrics live as long as it does.
        let safeguard = unsafe { Safeguard::start(job, instance, host_config, host_metrics) }?;
        instance.set_context(Box::into_raw(Box::new(Plugin::Safeguard(Box::new(safeguard)))).cast());
        return Ok(());
    }
    if layout.as_ref().is_some_and(|layout| !layout.is_processor) {
        shipping::mark_engine_thread();
    }
    let period_ms = (config.merge.flush_timeout_ms / 4).clamp(10, 100) as i32;
    // SAFETY: the layout was checked, and an instance's metrics live as long as it does.
    let metrics = layout.as_ref().and_then(|layout| unsafe { Metrics::new(layout.cmt, &instance.name()) });

    let reshape = Reshape::new(&host_options, &properties).map(Mutex::new);
    // SAFETY: as for the filter's metrics.
    let spool = host_options.spool_file.map(|path| unsafe { Spool::new(instance, path, host_metrics) });
    let plugin = Plugin::Chain(Box::new(Chain { filter: Filter::new(instance, config, metrics), reshape, spool }));
    let context: Opaque = Box::into_raw(Box::new(plugin)).cast();
    instance.set_context(context);
    let timer = match layout {
        None => Err("this Fluent Bit's layout is unknown"),
        Some(layout) if layout.is_processor => Err("a processor cannot deliver records later"),
        Some(_) => {
            // SAFETY: the caller's promise, and the context is freed only after the event loop has ended.
            unsafe { Timer::start(host_config, context, tick, period_ms) }.ok_or("the flush timer could not be started")
        }
    };
    // SAFETY: the context was just made.
    unsafe { with_chain(context, |chain| chain.connect(timer)) }.ok_or_else(guard::last_panic)?;
    Ok(())
}

/// # Safety
/// `context` is null, as for an inactive processor, or came from [`start`] and has not been through [`exit`].
unsafe fn with_plugin<T>(context: Opaque, work: impl FnOnce(&Plugin) -> Option<T>) -> Option<T> {
    // SAFETY: the caller's promise. Threads can share a plugin, which is `Sync`.
    unsafe { context.cast::<Plugin>().as_ref() }.and_then(|plugin| guard(|| work(plugin))?)
}

/// # Safety
/// As for [`with_plugin`].
unsafe fn with_chain<T>(context: Opaque, work: impl FnOnce(&Chain) -> T) -> Option<T> {
    // SAFETY: the caller's promise.
    unsafe { with_plugin(context, |plugin| plugin.chain().map(work)) }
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
    // with a timer is under `filters:`, where `input` is an input, as it is for an input's processor.
    unsafe {
        let tag = guard::bytes(tag.cast(), tag_length.max(0) as usize);
        let chunk = guard::bytes(chunk, length);
        let input = || Input::new(input);
        let Some(records) = with_plugin(context, |plugin| plugin.process(input, tag, chunk)) else {
            return sys::FILTER_NOTOUCH;
        };
        (*out, *out_length) = alloc::hand_over(records);
    }
    sys::FILTER_MODIFIED
}

unsafe extern "C" fn tick(_config: Opaque, context: Opaque) {
    // SAFETY: the timer was given this context.
    unsafe { with_chain(context, Chain::tick) };
}

/// Only an input that the filter made can start.
unsafe extern "C" fn init_input(_input: Opaque, _config: Opaque, data: Opaque) -> c_int {
    if data == inputs::marker() { 0 } else { -1 }
}

unsafe extern "C" fn pause(context: Opaque, _config: Opaque) {
    // SAFETY: only the shutdown input is given this context, and the host pauses its inputs before it ends its filters.
    unsafe { with_chain(context, Chain::stop) };
}

unsafe extern "C" fn exit(context: Opaque, _config: Opaque) -> c_int {
    // SAFETY: this is the context's last use, and `start` made it from a box.
    unsafe {
        with_chain(context, |chain| chain.filter.close());
        if !context.is_null() {
            guard(|| drop(Box::from_raw(context.cast::<Plugin>())));
        }
    }
    0
}
