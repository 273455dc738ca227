//! A safe view of the host's filter instances, ours above all. Nothing here writes to the host's memory.

use super::guard::{printable, string};
use super::sys::{DeliveryApi, FilterApi, FilterInstance, List, Opaque, Property};
use std::mem::offset_of;
use std::ptr::{null, null_mut};

#[derive(Clone, Copy, Debug)]
pub enum Level {
    Error = 1,
    Warn = 2,
    Info = 3,
    Debug = 4,
}

#[derive(Clone, Copy)]
pub struct Instance {
    api: &'static FilterApi,
    raw: *mut FilterInstance,
}

// SAFETY: once it has started, the host changes nothing that is read here, and any of its threads may log.
unsafe impl Send for Instance {}

/// The parts of an instance that can only be read once its layout is known.
pub struct Layout {
    pub is_processor: bool,
    pub cmt: Opaque,
    pub has_config_map: bool,
}

impl Instance {
    /// `None` if this process is no Fluent Bit.
    ///
    /// # Safety
    /// `raw` is a filter instance that outlives the result.
    pub unsafe fn new(raw: Opaque) -> Option<Self> {
        Some(Self { api: FilterApi::get()?, raw: raw.cast() }).filter(|_| !raw.is_null())
    }

    /// The alias, or a name such as `klog.0`.
    pub fn name(&self) -> String {
        // SAFETY: the instance is alive, and its name is a C string.
        unsafe { string((self.api.flb_filter_name)(self.raw.cast())) }.unwrap_or_default()
    }

    pub fn log(&self, level: Level, message: &str) {
        // SAFETY: the log level has had this place in every release, whatever the build options.
        if unsafe { (*self.raw).log_level } >= level as i32 {
            let line = printable(&format!("[filter:klog:{}] {message}", self.name()));
            // SAFETY: the format is constant and takes one C string.
            unsafe { (self.api.flb_log_print)(level as i32, null(), 0, c"%s".as_ptr(), line.as_ptr()) };
        }
    }

    pub fn set_context(&self, context: Opaque) {
        // SAFETY: the instance is alive, and the host only stores the pointer.
        unsafe { (self.api.flb_filter_set_context)(self.raw.cast(), context) };
    }

    /// Checks that the instance is laid out as we think: a context that we set, and our own callback, must be
    /// where they are expected. Leaves the context null.
    pub fn layout(&self, our_callback: usize) -> Option<Layout> {
        let mut marker = 0u8;
        let marker: Opaque = (&raw mut marker).cast();
        self.set_context(marker);
        // SAFETY: an instance is longer than the part that we declare in any layout, and the plugin pointer is
        // followed only after the context was found just before it.
        let layout = unsafe {
            let plugin = ((*self.raw).context == marker).then(|| (*self.raw).plugin.as_ref()).flatten();
            plugin.filter(|plugin| plugin.cb_filter.map(|callback| callback as usize) == Some(our_callback)).map(
                |plugin| Layout {
                    is_processor: !(*self.raw).parent_processor.is_null(),
                    cmt: (*self.raw).cmt,
                    has_config_map: !plugin.config_map.is_null(),
                },
            )
        };
        self.set_context(null_mut());
        layout
    }

    /// The values of the options with these `names`. Where the host had no config map to check the keys with, all its properties.
    pub fn properties(
        &self,
        layout: Option<&Layout>,
        names: impl Iterator<Item = &'static str>,
    ) -> Vec<(String, String)> {
        if layout.is_some_and(|layout| !layout.has_config_map) {
            // The host reads `active` itself.
            return self.all_properties().into_iter().filter(|(key, _)| !key.eq_ignore_ascii_case("active")).collect();
        }
        names.filter_map(|name| Some((name.into(), self.property(name)?))).collect()
    }

    pub fn property(&self, key: &str) -> Option<String> {
        // SAFETY: the instance is alive, the key is a C string, and so is the result unless it is null.
        unsafe { string((self.api.flb_filter_get_property)(printable(key).as_ptr(), self.raw.cast())) }
    }
}

/// These need a layout that [`Instance::layout`] has accepted.
impl Instance {
    pub fn all_properties(&self) -> Vec<(String, String)> {
        // SAFETY: this is a circular list of properties, whose strings are C strings.
        unsafe {
            let nodes = List::others(&raw const (*self.raw).properties);
            let properties = nodes.map(|node| &*node.byte_sub(offset_of!(Property, node)).cast::<Property>());
            properties.filter_map(|property| string(property.key).zip(string(property.value))).collect()
        }
    }

    pub fn plugin_name(&self) -> String {
        // SAFETY: an instance has a plugin, whose name is a C string.
        unsafe { string((*(*self.raw).plugin).name) }.unwrap_or_default()
    }

    /// Whether the host runs it on records with this tag.
    pub fn matches(&self, api: &DeliveryApi, tag: &[u8]) -> bool {
        let text = [tag, b"\0"].concat();
        // SAFETY: the tag ends in a NUL, and the patterns are the host's own.
        unsafe {
            (api.flb_router_match)(text.as_ptr().cast(), tag.len() as i32, (*self.raw).pattern, (*self.raw).regex) != 0
        }
    }

    /// The filters before this one, and those after it. `None` unless exactly one node of their list is its head.
    pub fn siblings(&self, is_head: impl Fn(*const List) -> bool) -> Option<(Vec<Self>, Vec<Self>)> {
        // SAFETY: a filter that is no processor is in the host's list, which is complete once start-up is over.
        let nodes: Vec<_> = unsafe { List::others(&raw const (*self.raw).node) }.collect();
        let filter = |node: &*const List| Self {
            api: self.api,
            raw: node.wrapping_byte_sub(offset_of!(FilterInstance, node)).cast_mut().cast(),
        };
        match nodes.split(|node| is_head(*node)).collect::<Vec<_>>()[..] {
            [after, before] => Some((before.iter().map(filter).collect(), after.iter().map(filter).collect())),
            _ => None,
        }
    }
}
