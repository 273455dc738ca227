//! Delivers records outside a filter call, which Fluent Bit has no API for.
//!
//! A timer gives the occasion. Records go back to the input they came from, which keeps their order and storage.
//! A private input of our own takes them when that is unsafe or refused, and its pause callback is the only notice
//! of a shutdown that comes while records can still be delivered.

use super::guard::printable;
use super::sys::{DeliveryApi, Opaque, TIMER_REPEATING, TimerCallback};
use crate::Source;
use std::ptr::{null_mut, with_exposed_provenance_mut};

pub struct Courier {
    api: &'static DeliveryApi,
    config: Opaque,
    context: Opaque,
    /// Null until it is opened.
    own_input: Opaque,
}

impl Courier {
    /// Starts a timer that calls `tick` with `context`.
    ///
    /// # Safety
    /// `config` is the host's, and `context` outlives its event loop. Every method is called on the engine's thread.
    pub unsafe fn start(config: Opaque, context: Opaque, tick: TimerCallback, period_ms: i32) -> Option<Self> {
        let api = DeliveryApi::get()?;
        // SAFETY: the caller's promise.
        let is_started = unsafe {
            let scheduler = (api.flb_sched_ctx_get)();
            !scheduler.is_null()
                && (api.flb_sched_timer_cb_create)(scheduler, TIMER_REPEATING, period_ms, tick, context, null_mut())
                    == 0
        };
        is_started.then_some(Self { api, config, context, own_input: null_mut() })
    }

    pub fn is_open(&self) -> bool {
        !self.own_input.is_null()
    }

    /// Creates the private input. This must wait until start-up is over: a second input would take away the
    /// implicit `Match *` of a pipeline with one input and one output.
    pub fn open(&mut self, filter_name: &str) -> bool {
        let (api, alias) = (self.api, printable(&format!("{filter_name}_flush")));
        // SAFETY: the config is alive, the strings are C strings that the host copies, and each result is checked.
        unsafe {
            let create = || (api.flb_input_new)(self.config, c"klog_flush".as_ptr(), self.context, 0);
            // This is the library's soname, so the loader finds it loaded. The host may write to the name.
            let mut name = *b"flb-in_klog_flush.so\0";
            // Only if no other instance has registered the plugin: the host makes an input for each registration,
            // returns the last, and later crashes on the others.
            let mut input = create();
            if input.is_null() && (api.flb_plugin_load_router)(name.as_mut_ptr().cast(), self.config) == 0 {
                input = create();
            }
            let is_ready = !input.is_null()
                && (api.flb_input_set_property)(input, c"alias".as_ptr(), alias.as_ptr()) == 0
                && (api.flb_input_set_property)(input, c"storage.type".as_ptr(), c"memory".as_ptr()) == 0
                && (api.flb_input_instance_init)(input, self.config) == 0;
            // A chunk store of our own spares us the layout of the host's config. Its chunks outlive us, so it leaks.
            let store = if is_ready { (api.cio_create)(null_mut()) } else { null_mut() };
            if !store.is_null() && (api.flb_storage_input_create)(store, input) == 0 {
                self.own_input = input;
            }
        }
        self.is_open()
    }

    /// Returns false on backpressure. The host runs every matching filter on the records before this returns.
    ///
    /// # Safety
    /// `source.input` is the address of an input that is alive.
    pub unsafe fn deliver(&self, source: Source, records: &[u8], is_stopping: bool) -> bool {
        let api = self.api;
        // Some of the host's code reads a tag up to its NUL, whatever its length.
        let tag = [source.tag, b"\0"].concat();
        // SAFETY: both inputs are alive, and the host copies the tag and the records.
        unsafe {
            let append = |input| {
                let (tag, data) = (tag.as_ptr().cast(), records.as_ptr().cast());
                (api.flb_input_log_append_skip_processor_stages)(
                    input,
                    usize::MAX,
                    tag,
                    source.tag.len(),
                    data,
                    records.len(),
                ) == 0
            };
            let origin: Opaque = with_exposed_provenance_mut(source.input as usize);
            // A threaded input's queue may only be written by its own thread.
            let is_threaded = (api.flb_input_event_loop_get)(origin) != (api.flb_engine_evl_get)();
            !is_threaded && append(origin) || (is_threaded || is_stopping) && self.is_open() && append(self.own_input)
        }
    }

    /// Has the outputs take what was delivered. Without this, Fluent Bit 3.2 exits with it unsent.
    pub fn dispatch(&self) {
        // SAFETY: the config is alive, and this is the engine's thread.
        unsafe { (self.api.flb_engine_flush)(self.config, null_mut()) };
    }
}
