//! The options in the host's form, so that `-h` lists them and the host itself refuses unknown keys.

use super::guard::printable;
use super::shipping::HOST_OPTIONS;
use super::sys::{ConfigMapApi, ConfigMapEntry, List};
use crate::config::OPTIONS;
use std::ffi::{c_char, c_void};
use std::mem::offset_of;
use std::ptr::{null, null_mut};

const WORD: usize = size_of::<usize>();
/// An entry has 96 bytes, and 104 from Fluent Bit 5.0.3. No release has had fewer.
const MIN_ENTRY_WORDS: usize = 12;
const MAX_ENTRY_WORDS: usize = 32;

/// The config map, which is never freed. Null if the size of the host's entries cannot be measured.
pub fn build() -> *const c_void {
    let Some(words) = ConfigMapApi::get().and_then(entry_words) else { return null() };
    let keep = |text: &str| printable(text).into_raw().cast_const();
    let options: Vec<_> = OPTIONS.iter().chain(HOST_OPTIONS).collect();
    let entries = options.iter().map(|option| {
        let default = if option.default.is_empty() { null() } else { keep(option.default) };
        entry(keep(option.name), default, keep(&format!("{}: {}", option.help, option.accepts)))
    });
    table(entries, words).leak().as_ptr().cast()
}

fn entry(name: *const c_char, default: *const c_char, description: *const c_char) -> ConfigMapEntry {
    ConfigMapEntry { kind: 0, name, default, flags: 0, set_property: 0, offset: 0, description }
}

/// Entries of `words` words each, and one of zeros to end them.
fn table(entries: impl ExactSizeIterator<Item = ConfigMapEntry>, words: usize) -> Vec<usize> {
    let mut table = vec![0; (entries.len() + 1) * words];
    for (slot, entry) in table.chunks_mut(words).zip(entries) {
        assert!(size_of_val(slot) >= size_of::<ConfigMapEntry>());
        // SAFETY: the slot is large enough, and aligned for words, as the entry's fields are.
        unsafe { slot.as_mut_ptr().cast::<ConfigMapEntry>().write(entry) };
    }
    table
}

/// Has the host copy one entry, and looks how far our description lies from the list node that ends the copy.
fn entry_words(api: &ConfigMapApi) -> Option<usize> {
    let description = c"probe".as_ptr();
    let probe = table([entry(c"key".as_ptr(), null(), description)].into_iter(), MAX_ENTRY_WORDS);
    // SAFETY: the table is valid whatever the size of an entry, and with no default value the host needs no config.
    let list = unsafe { (api.flb_config_map_create)(null_mut(), probe.as_ptr().cast()).as_mut() }?;
    let node = list.next.cast::<usize>();
    let mut before_node = 1..=MIN_ENTRY_WORDS - size_of::<List>() / WORD;
    // SAFETY: even the smallest entry has these words before its node, so a miss does not leave the block either.
    let distance = before_node.find(|&back| unsafe { node.sub(back).read() } == description.addr());
    // SAFETY: the list came from the matching function, and is not used again.
    unsafe { (api.flb_config_map_destroy)(list) };
    Some(distance? + (offset_of!(ConfigMapEntry, description) + size_of::<List>()) / WORD)
}
