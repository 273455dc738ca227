//! What an instance of the plugin is: the filter, or a processor that guards an input.

use super::filter::Filter;
use super::guard::{guard, lock};
use super::inputs::Input;
use super::shipping::{Reshape, Safeguard};
use std::sync::Mutex;

pub enum Plugin {
    Filter(Box<Filter>, Option<Mutex<Reshape>>),
    Safeguard(Safeguard),
}

impl Plugin {
    pub fn filter(&self) -> Option<&Filter> {
        match self {
            Self::Filter(filter, _) => Some(filter),
            Self::Safeguard(_) => None,
        }
    }

    /// The chunk that replaces `chunk`, if any does.
    pub fn process(&self, input: impl FnOnce() -> Option<Input>, tag: &[u8], chunk: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Filter(filter, None) => filter.filter(input, tag, chunk),
            // Records that the filter delivers later come through here too, and so get the same shape.
            Self::Filter(filter, Some(reshape)) => {
                let filtered = filter.filter(input, tag, chunk);
                guard(|| lock(reshape).apply(tag, filtered.as_deref().unwrap_or(chunk))).flatten().or(filtered)
            }
            Self::Safeguard(safeguard) => safeguard.process(input(), tag, chunk).then(Vec::new),
        }
    }
}
