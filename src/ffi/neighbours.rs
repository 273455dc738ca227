//! The other filters of the pipeline, as far as they bear on delivering records later.

use super::host::Instance;
use super::inputs::{Input, Inputs};
use super::sys::List;

/// The head of the list of filters lies this near that of the inputs, in the host's config.
const MAX_HEAD_DISTANCE: usize = 256;

pub struct Neighbours {
    inputs: Inputs,
    /// Filters that send records on through an input of their own, as `rewrite_tag` and `multiline` do.
    emitting: Vec<(Instance, Input)>,
    /// Where those after ours start in that list.
    first_later: usize,
    /// Filters before ours that send on a copy. They would copy a flushed entry a second time.
    copying: Vec<Instance>,
}

impl Neighbours {
    /// `None` if the list of filters is not where it is expected.
    pub fn find(own: Instance, inputs: Inputs) -> Option<Self> {
        let config = inputs.host.config.addr()..inputs.head.addr() + MAX_HEAD_DISTANCE;
        let (before, after) = own.siblings(|node: *const List| config.contains(&node.addr()))?;
        let all = inputs.all();
        let with_emitter = |filter: &Instance| {
            let name = filter.property("emitter_name")?;
            Some((*filter, *all.iter().find(|input| inputs.name(**input) == name)?))
        };
        let mut emitting: Vec<_> = before.iter().filter_map(with_emitter).collect();
        let first_later = emitting.len();
        emitting.extend(after.iter().filter_map(with_emitter));
        Some(Self { inputs, emitting, first_later, copying: before.into_iter().filter(keeps_a_copy).collect() })
    }

    pub fn emitters(&self) -> Vec<Input> {
        self.emitting.iter().map(|(_, emitter)| *emitter).collect()
    }

    /// Whether records with this tag would find room in the emitters. A full one drops them, or leaves them untagged.
    pub fn have_room(&self, tag: &[u8], bytes: usize) -> bool {
        let api = self.inputs.host.api;
        self.emitting.iter().all(|(filter, emitter)| self.inputs.has_room(*emitter, bytes) || !filter.matches(api, tag))
    }

    /// Whether a later filter would hand records with this tag to a paused emitter, which can drop them.
    #[inline]
    pub fn would_drop(&self, tag: &[u8]) -> bool {
        let api = self.inputs.host.api;
        let later = &self.emitting[self.first_later..];
        later.iter().any(|(filter, emitter)| self.inputs.is_paused(*emitter) && filter.matches(api, tag))
    }

    #[inline]
    pub fn would_copy(&self, tag: &[u8]) -> bool {
        self.copying.iter().any(|filter| filter.matches(self.inputs.host.api, tag))
    }
}

/// Whether it is a `rewrite_tag` with a rule whose last word says to keep the original.
fn keeps_a_copy(filter: &Instance) -> bool {
    let is_true =
        |word: &str| ["true", "on", "yes"].iter().any(|yes| word.trim_matches(['"', '\'']).eq_ignore_ascii_case(yes));
    let keeps = |(key, rule): &(String, String)| {
        key.eq_ignore_ascii_case("rule") && rule.split_whitespace().next_back().is_some_and(is_true)
    };
    filter.plugin_name() == "rewrite_tag" && filter.all_properties().iter().any(keeps)
}
