//! The host's inputs: making our own, and reading the others. Nothing here writes to the host's memory.
//!
//! An input's layout depends on the release and on build options, so it is measured on an input of our own.

use super::guard::{printable, string};
use super::sys::{self, Collect, Collector, DeliveryApi, InputFields, List, Opaque};
use std::mem::offset_of;
use std::ptr::{NonNull, null_mut};

/// What our inputs are given as their `data`. Only its address matters.
static MARKER: u8 = 0;
/// Several times as far into an input as `data` has ever been.
const MAX_WORDS: usize = 256;

pub fn marker() -> Opaque {
    (&raw const MARKER).cast_mut().cast()
}

/// An input instance, which the host keeps until its filters have ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Input(NonNull<std::ffi::c_void>);

impl Input {
    /// # Safety
    /// `raw` is null or an input of the host that runs the filter.
    pub unsafe fn new(raw: Opaque) -> Option<Self> {
        NonNull::new(raw).map(Self)
    }

    fn raw(self) -> Opaque {
        self.0.as_ptr()
    }
}

/// The host's store for chunks on disk.
#[derive(Clone, Copy)]
pub struct DiskStore(Opaque);

/// The host's configuration, and the functions that work on it. It stays on the engine's thread.
#[derive(Clone, Copy)]
pub struct Host {
    pub api: &'static DeliveryApi,
    pub config: Opaque,
}

impl Host {
    /// Creates a private input, with its chunks in memory unless there is a `store`.
    fn create(self, alias: &str, store: Option<DiskStore>) -> Option<Input> {
        let (api, storage) = (self.api, if store.is_some() { c"filesystem" } else { c"memory" });
        // SAFETY: the config is alive, the strings are C strings that the host copies, and each result is checked.
        unsafe {
            let create = || Input::new((api.flb_input_new)(self.config, c"klog_flush".as_ptr(), marker(), 0));
            // This is the library's soname, so the loader finds it loaded. The host may write to the name.
            let mut name = *b"flb-in_klog_flush.so\0";
            // Only if no other instance has registered the plugin: the host makes an input for each registration,
            // returns the last, and later crashes on the others.
            let mut register = || (api.flb_plugin_load_router)(name.as_mut_ptr().cast(), self.config) == 0;
            let input = create().or_else(|| register().then(create)?)?;
            let raw = input.0.as_ptr();
            let is_ready = (api.flb_input_set_property)(raw, c"alias".as_ptr(), printable(alias).as_ptr()) == 0
                && (api.flb_input_set_property)(raw, c"storage.type".as_ptr(), storage.as_ptr()) == 0
                && (api.flb_input_instance_init)(raw, self.config) == 0;
            // In the host's store, a memory stream would replace the files that an earlier process left under the
            // same name. The chunks of a store of our own outlive us, so it leaks.
            let store = is_ready.then(|| store.map_or_else(|| (api.cio_create)(null_mut()), |store| store.0))?;
            (!store.is_null() && (api.flb_storage_input_create)(store, raw) == 0).then_some(input)
        }
    }

    /// Like [`Host::append`], for an input without processors. With the number of records, or else 0, the host need not count them.
    pub fn append_counted(self, input: Input, tag: &[u8], records: &[u8], count: usize) -> bool {
        if count == 0 {
            return self.append(input, tag, records);
        }
        let text = [tag, b"\0"].concat();
        let append = self.api.flb_input_log_append_records;
        // SAFETY: the input is alive and runs on this thread, and the host copies the tag and the records.
        unsafe {
            append(input.raw(), count, text.as_ptr().cast(), tag.len(), records.as_ptr().cast(), records.len()) == 0
        }
    }

    /// Starts sending what the inputs have. Without this at a shutdown, Fluent Bit 3.2 exits with it unsent.
    pub fn flush(self) {
        // SAFETY: the config is alive, and this is the engine's thread.
        unsafe { (self.api.flb_engine_flush)(self.config, null_mut()) };
    }

    /// Appends to an input that runs on this thread. That skips its processors, and runs the filters. Returns false if
    /// the input refuses.
    pub fn append(self, input: Input, tag: &[u8], records: &[u8]) -> bool {
        // Some of the host's code reads a tag up to its NUL, whatever its length.
        let text = [tag, b"\0"].concat();
        let append = self.api.flb_input_log_append_skip_processor_stages;
        // SAFETY: the input is alive and runs on this thread, and the host copies the tag and the records.
        unsafe {
            append(input.raw(), usize::MAX, text.as_ptr().cast(), tag.len(), records.as_ptr().cast(), records.len())
                == 0
        }
    }
}

/// The host's list of inputs, and where their fields are.
#[derive(Clone, Copy)]
pub struct Inputs {
    pub host: Host,
    /// Offsets in an input.
    context: usize,
    fields: usize,
    pub head: *const List,
}

unsafe extern "C" fn never_collect(_input: Opaque, _config: Opaque, _context: Opaque) -> i32 {
    0
}

impl Inputs {
    /// Creates the input whose pause callback gets `context`, and measures the layout on it.
    ///
    /// This must wait until start-up is over: a second input would take away the implicit `Match *` of a pipeline
    /// with one input and one output.
    pub fn measure(host: Host, alias: &str, context: Opaque) -> Result<(Self, Input), &'static str> {
        let own = host.create(alias, None).ok_or("the input that flushes held lines could not be created")?;
        let (api, raw) = (host.api, own.0.as_ptr());
        // SAFETY: the input is alive. The host only stores the context, and never starts a collector this late.
        unsafe {
            (api.flb_input_set_context)(raw, context);
            (api.flb_input_set_collector_time)(raw, never_collect, 3600, 0, host.config);
        }
        Ok((Self::find_fields(host, own, context).ok_or("this Fluent Bit's layout is unknown")?, own))
    }

    fn find_fields(host: Host, own: Input, context: Opaque) -> Option<Self> {
        // SAFETY: the input's `cb_init` got the marker from it, so it is there, and the search ends inside the input.
        let word = |index: usize| unsafe { own.0.cast::<Opaque>().add(index).read() };
        let data = (0..MAX_WORDS).find(|index| word(*index) == marker())?;
        let context = (0..data).find(|index| word(*index) == context)? * size_of::<Opaque>();
        let fields = (data * size_of::<Opaque>()).checked_sub(offset_of!(InputFields, data))?;
        let mut inputs = Self { host, context, fields, head: std::ptr::null() };
        let fields = inputs.fields(own);
        // SAFETY: an input goes on well past these fields. Pointers are followed only once the plain values and the
        // empty lists around them are as they must be in a new input.
        let is_known = unsafe {
            List::is_empty(&raw const (*fields).direct_routes)
                && List::is_empty(&raw const (*fields).routes)
                && List::is_empty(&raw const (*fields).chunks)
                && ((*fields).storage_type, (*fields).memory_limit) == (sys::STORAGE_MEMORY, 0)
                && [(*fields).memory_status, (*fields).storage_status] == [sys::INPUT_RUNNING; 2]
                && (*fields).storage.as_ref().is_some_and(|storage| storage.kind == sys::STORAGE_MEMORY)
                && inputs.collector(own).map(|collect| collect as usize) == Some(never_collect as Collect as usize)
        };
        // SAFETY: as above. The input is the newest, so the list's head comes next.
        inputs.head = unsafe { (*fields).node.next };
        is_known.then_some(inputs)
    }

    fn fields(&self, input: Input) -> *const InputFields {
        input.0.as_ptr().wrapping_byte_add(self.fields).cast()
    }

    /// In the order of their creation.
    pub fn all(&self) -> Vec<Input> {
        let offset = self.fields + offset_of!(InputFields, node);
        // SAFETY: this is the list of inputs, which changes only on this thread.
        unsafe {
            List::others(self.head).filter_map(|node| Input::new(node.byte_sub(offset).cast_mut().cast())).collect()
        }
    }

    /// Creates an input that only carries records. It has no context, so the host never tells it of a pause.
    pub fn create_fallback(&self, alias: &str, store: Option<DiskStore>) -> Option<Input> {
        self.host.create(alias, store)
    }

    /// The alias, or a name such as `tail.0`.
    pub fn name(&self, input: Input) -> String {
        // SAFETY: the input is alive, and its name is a C string.
        unsafe { string((self.host.api.flb_input_name)(input.0.as_ptr())) }.unwrap_or_default()
    }

    pub fn is_threaded(&self, input: Input) -> bool {
        let api = self.host.api;
        // SAFETY: the input is alive.
        unsafe { (api.flb_input_event_loop_get)(input.0.as_ptr()) != (api.flb_engine_evl_get)() }
    }

    /// Whether it has `routes:` of its own.
    #[inline]
    pub fn has_routes(&self, input: Input) -> bool {
        // SAFETY: the input is alive, and the layout was checked.
        unsafe { !List::is_empty(&raw const (*self.fields(input)).direct_routes) }
    }

    /// Whether it is over its buffer's limit.
    pub fn is_paused(&self, input: Input) -> bool {
        let fields = self.fields(input);
        // SAFETY: the input is alive, the layout was checked, and these change only on this thread.
        unsafe { [(*fields).memory_status, (*fields).storage_status] != [sys::INPUT_RUNNING; 2] }
    }

    /// Whether it can take `bytes` more within its buffer's limit. An empty buffer takes anything.
    pub fn has_room(&self, input: Input, bytes: usize) -> bool {
        let fields = self.fields(input);
        // SAFETY: as for `is_paused`.
        let (used, limit) = unsafe { ((*fields).memory_used, (*fields).memory_limit) };
        !self.is_paused(input) && (limit == 0 || used == 0 || used + bytes <= limit)
    }

    /// `None` if its chunks are in memory.
    pub fn disk_store(&self, input: Input) -> Option<DiskStore> {
        // SAFETY: the input is alive, and the layout was checked.
        let storage = unsafe { (*self.fields(input)).storage.as_ref() }?;
        (storage.kind == sys::STORAGE_FILESYSTEM).then_some(DiskStore(storage.store))
    }

    /// `None` if the service has no `storage.path`. With one, the host adds an input for its backlog.
    pub fn host_disk_store(&self) -> Option<DiskStore> {
        let backlog = self.all().into_iter().find(|input| self.name(*input).starts_with("storage_backlog."))?;
        // SAFETY: the input is alive, and the layout was checked.
        unsafe { (*self.fields(backlog)).storage.as_ref() }.map(|storage| DiskStore(storage.store))
    }

    /// The callback of its first collector.
    fn collector(&self, input: Input) -> Option<Collect> {
        // SAFETY: the input is alive, and the nodes of this list end collectors, which point back to their input.
        unsafe {
            let node = List::others(&raw const (*self.fields(input)).collectors).next()?;
            let collector = node.byte_sub(offset_of!(Collector, node)).cast::<Collector>();
            ((*collector).input == input.0.as_ptr()).then(|| (*collector).collect)?
        }
    }

    /// Has an emitter append what it has queued, as its timer would. The filters run on that before this returns.
    pub fn run_emitter(&self, emitter: Input) {
        if let Some(collect) = self.collector(emitter).filter(|_| !self.is_threaded(emitter)) {
            let raw = emitter.0.as_ptr();
            // SAFETY: this is the call that the host makes, with the same arguments and on the same thread.
            unsafe { collect(raw, self.host.config, raw.byte_add(self.context).cast::<Opaque>().read()) };
        }
    }

    /// Returns false if the input refuses. The host runs every matching filter on the records before this returns.
    pub fn append(&self, input: Input, tag: &[u8], records: &[u8]) -> bool {
        // A threaded input's queue may only be written by its own thread.
        !self.is_threaded(input) && self.host.append(input, tag, records)
    }
}
