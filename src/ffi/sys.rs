//! Fluent Bit's C types and functions, as they are on 64-bit Linux from 3.2 to 5.1.
//!
//! Functions are looked up at run time, so that the library also loads where there is no Fluent Bit.

use once_cell::sync::Lazy;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::offset_of;

/// A structure of the host's that we only pass back to it.
pub type Opaque = *mut c_void;

pub const FILTER_MODIFIED: c_int = 1;
pub const FILTER_NOTOUCH: c_int = 2;
pub const INPUT_PRIVATE: c_int = 256;
pub const INPUT_RUNNING: c_int = 1;
pub const STORAGE_FILESYSTEM: c_int = 0;
pub const STORAGE_MEMORY: c_int = 1;
pub const TIMER_ONCE: c_int = 3;
pub const TIMER_REPEATING: c_int = 4;

pub type InitCallback = unsafe extern "C" fn(instance: Opaque, config: Opaque, data: Opaque) -> c_int;
pub type FilterCallback = unsafe extern "C" fn(
    chunk: *const c_void,
    length: usize,
    tag: *const c_char,
    tag_length: c_int,
    out: *mut *mut c_void,
    out_length: *mut usize,
    instance: Opaque,
    input: Opaque,
    context: Opaque,
    config: Opaque,
) -> c_int;
pub type Collect = unsafe extern "C" fn(input: Opaque, config: Opaque, context: Opaque) -> c_int;
pub type TimerCallback = unsafe extern "C" fn(config: Opaque, data: Opaque);

/// `struct flb_filter_plugin`. The host copies its own `sizeof`, which has grown over time, hence the padding.
#[repr(C)]
pub struct FilterPlugin {
    pub event_type: c_int,
    pub flags: c_int,
    pub name: *const c_char,
    pub description: *const c_char,
    pub config_map: *const c_void,
    pub cb_pre_run: usize,
    pub cb_init: Option<InitCallback>,
    pub cb_filter: Option<FilterCallback>,
    pub cb_exit: Option<unsafe extern "C" fn(context: Opaque, config: Opaque) -> c_int>,
    pub padding: [usize; 32],
}

/// `struct flb_input_plugin`. The fields after `cb_pause` moved in 5.1, so they all stay null.
#[repr(C)]
pub struct InputPlugin {
    pub kind: c_int,
    pub proxy: usize,
    pub flags: c_int,
    pub name: *const c_char,
    pub description: *const c_char,
    pub config_map: usize,
    pub cb_init: Option<InitCallback>,
    pub other_callbacks: [usize; 5],
    pub cb_pause: Option<unsafe extern "C" fn(context: Opaque, config: Opaque)>,
    pub padding: [usize; 64],
}

/// The start of `struct flb_config_map`, whose size depends on the release.
#[repr(C)]
pub struct ConfigMapEntry {
    /// 0 is a string.
    pub kind: c_int,
    pub name: *const c_char,
    pub default: *const c_char,
    pub flags: c_int,
    pub set_property: c_int,
    pub offset: usize,
    pub description: *const c_char,
}

/// `struct mk_list`: the head or a node of a circular list.
#[repr(C)]
pub struct List {
    pub previous: *const List,
    pub next: *const List,
}

impl List {
    /// # Safety
    /// `head` can be read.
    pub unsafe fn is_empty(head: *const Self) -> bool {
        // SAFETY: the caller's promise.
        unsafe { (*head).next == head && (*head).previous == head }
    }

    /// The nodes from the one after `start` to the one before it.
    ///
    /// # Safety
    /// `start` is in a list that does not change while the result is in use.
    pub unsafe fn others(start: *const Self) -> impl Iterator<Item = *const Self> {
        // SAFETY: the caller's promise.
        std::iter::successors(Some(start), move |node| Some(unsafe { (**node).next }).filter(|next| *next != start))
            .skip(1)
    }
}

/// The fields around `data` in `struct flb_input_instance`. Where they start is measured. They are only ever read.
#[repr(C)]
pub struct InputFields {
    pub storage: *const InputStorage,
    pub storage_type: c_int,
    pub memory_used: usize,
    total_size: usize,
    pub memory_limit: usize,
    pub memory_status: c_int,
    pub storage_status: c_int,
    pub data: Opaque,
    config_map: Opaque,
    pub node: List,
    pub direct_routes: List,
    pub routes: List,
    properties: List,
    pub collectors: List,
    pub chunks: List,
}

/// `struct flb_storage_input`.
#[repr(C)]
pub struct InputStorage {
    pub kind: c_int,
    stream: Opaque,
    pub store: Opaque,
}

/// The end of `struct flb_input_collector`.
#[repr(C)]
pub struct Collector {
    pub collect: Option<Collect>,
    pub input: Opaque,
    pub node: List,
}

/// `struct flb_kv`.
#[repr(C)]
pub struct Property {
    pub key: *const c_char,
    pub value: *const c_char,
    pub node: List,
}

/// The start of `struct flb_filter_instance` in a build with regex support. It is only ever read.
#[repr(C)]
pub struct FilterInstance {
    event_type: c_int,
    id: c_int,
    pub log_level: c_int,
    log_suppress_interval: c_int,
    name: [c_char; 32],
    alias: *const c_char,
    pub pattern: *const c_char,
    pub regex: Opaque,
    pub parent_processor: Opaque,
    pub context: Opaque,
    data: Opaque,
    pub plugin: *const FilterPlugin,
    pub properties: List,
    config_map: Opaque,
    pub node: List,
    pub cmt: Opaque,
}

const _: () = {
    assert!(offset_of!(FilterPlugin, config_map) == 24 && offset_of!(FilterPlugin, cb_exit) == 56);
    assert!(offset_of!(InputPlugin, cb_init) == 48 && offset_of!(InputPlugin, cb_pause) == 96);
    assert!(offset_of!(ConfigMapEntry, description) == 40 && offset_of!(Property, node) == 16);
    assert!(offset_of!(FilterInstance, parent_processor) == 72 && offset_of!(FilterInstance, plugin) == 96);
    assert!(offset_of!(FilterInstance, properties) == 104 && offset_of!(FilterInstance, cmt) == 144);
};

fn symbol(name: &CStr) -> Option<*mut c_void> {
    // SAFETY: `name` is a C string.
    Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }).filter(|address| !address.is_null())
}

/// Declares a group of functions that are only of use together. `get` gives `None` if one is missing.
macro_rules! functions {
    ($(#[$doc:meta])* $group:ident { $($name:ident: $signature:ty,)* }) => {
        $(#[$doc])*
        pub struct $group { $(pub $name: $signature),* }

        impl $group {
            pub fn get() -> Option<&'static Self> {
                static FOUND: Lazy<Option<$group>> = Lazy::new(|| Some($group { $($name: {
                    let address = symbol(CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()).ok()?)?;
                    // SAFETY: this is the function's signature in every supported release.
                    unsafe { std::mem::transmute::<*mut c_void, $signature>(address) }
                }),* }));
                FOUND.as_ref()
            }
        }
    };
}

type Text = *const c_char;

functions! {
    /// What no filter can do without.
    FilterApi {
        flb_filter_get_property: unsafe extern "C" fn(Text, Opaque) -> Text,
        flb_filter_name: unsafe extern "C" fn(Opaque) -> Text,
        flb_filter_set_context: unsafe extern "C" fn(Opaque, Opaque),
        flb_log_print: unsafe extern "C" fn(c_int, Text, c_int, Text, ...),
    }
}

functions! {
    /// For measuring a config map entry.
    ConfigMapApi {
        flb_config_map_create: unsafe extern "C" fn(Opaque, *const c_void) -> *mut List,
        flb_config_map_destroy: unsafe extern "C" fn(*mut List),
    }
}

functions! {
    /// For delivering records outside a filter call.
    DeliveryApi {
        flb_sched_ctx_get: unsafe extern "C" fn() -> Opaque,
        flb_sched_timer_cb_create: unsafe extern "C" fn(Opaque, c_int, c_int, TimerCallback, Opaque, Opaque) -> c_int,
        flb_plugin_load_router: unsafe extern "C" fn(*mut c_char, Opaque) -> c_int,
        flb_input_new: unsafe extern "C" fn(Opaque, Text, Opaque, c_int) -> Opaque,
        flb_input_set_property: unsafe extern "C" fn(Opaque, Text, Text) -> c_int,
        flb_input_instance_init: unsafe extern "C" fn(Opaque, Opaque) -> c_int,
        flb_input_set_context: unsafe extern "C" fn(Opaque, Opaque),
        flb_input_set_collector_time: unsafe extern "C" fn(Opaque, Collect, libc::time_t, libc::c_long, Opaque) -> c_int,
        flb_input_name: unsafe extern "C" fn(Opaque) -> Text,
        flb_router_match: unsafe extern "C" fn(Text, c_int, Text, Opaque) -> c_int,
        cio_create: unsafe extern "C" fn(Opaque) -> Opaque,
        flb_storage_input_create: unsafe extern "C" fn(Opaque, Opaque) -> c_int,
        flb_input_log_append_skip_processor_stages:
            unsafe extern "C" fn(Opaque, usize, Text, usize, *const c_void, usize) -> c_int,
        flb_input_log_append_records: unsafe extern "C" fn(Opaque, usize, Text, usize, *const c_void, usize) -> c_int,
        flb_input_event_loop_get: unsafe extern "C" fn(Opaque) -> Opaque,
        flb_engine_evl_get: unsafe extern "C" fn() -> Opaque,
        flb_engine_flush: unsafe extern "C" fn(Opaque, Opaque) -> c_int,
    }
}

/// SQLite's callback for a row: the caller's pointer, the number of columns, their values and their names.
pub type RowCallback = unsafe extern "C" fn(Opaque, c_int, *const Text, *const Text) -> c_int;

functions! {
    /// For tail's database of offsets.
    DatabaseApi {
        flb_sqldb_open: unsafe extern "C" fn(Text, Text, Opaque) -> Opaque,
        flb_sqldb_query: unsafe extern "C" fn(Opaque, Text, RowCallback, Opaque) -> c_int,
        flb_sqldb_close: unsafe extern "C" fn(Opaque) -> c_int,
    }
}

functions! {
    /// For counters.
    MetricsApi {
        cfl_time_now: unsafe extern "C" fn() -> u64,
        cmt_counter_create: unsafe extern "C" fn(Opaque, Text, Text, Text, Text, c_int, *const Text) -> Opaque,
        cmt_counter_add: unsafe extern "C" fn(Opaque, u64, f64, c_int, *const Text) -> c_int,
    }
}

functions! {
    /// For gauges.
    GaugeApi {
        cmt_gauge_create: unsafe extern "C" fn(Opaque, Text, Text, Text, Text, c_int, *const Text) -> Opaque,
        cmt_gauge_set: unsafe extern "C" fn(Opaque, u64, f64, c_int, *const Text) -> c_int,
    }
}

functions! {
    /// For histograms.
    HistogramApi {
        cmt_histogram_buckets_create_size: unsafe extern "C" fn(*const f64, usize) -> Opaque,
        cmt_histogram_create: unsafe extern "C" fn(Opaque, Text, Text, Text, Text, Opaque, c_int, *const Text) -> Opaque,
        cmt_histogram_set_default: unsafe extern "C" fn(Opaque, u64, *const u64, f64, u64, c_int, *const Text) -> c_int,
    }
}
