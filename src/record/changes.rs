//! Finds what has changed in an engine since it was last saved, so that only that is encoded and written.

use super::engine::Engine;
use super::saved::{self, Id, Item};
use foldhash::HashMap;

/// What the saved bytes hold.
#[derive(Debug, Default)]
pub struct Changes {
    /// Each item's size, and the last round that found it in the engine.
    saved: HashMap<Id, (u64, u64)>,
    round: u64,
    /// Items that have left the engine and are still saved.
    released: Vec<Id>,
}

impl Changes {
    /// All that the engine holds, to replace the saved bytes. It is empty if nothing is held.
    pub fn snapshot(&mut self, engine: &mut Engine) -> Vec<u8> {
        *self = Self::default();
        let items = self.update(engine);
        if items.is_empty() { items } else { [&saved::START[..], &items].concat() }
    }

    /// What to append to the saved bytes: the items that are new or have grown, and the removal of those that an
    /// earlier call found released. So what has just left stays saved, until the host has had time to store it.
    pub fn update(&mut self, engine: &mut Engine) -> Vec<u8> {
        let mut out = Vec::new();
        for (kind, number) in self.released.drain(..) {
            Item { kind, number: Some(number), ..Item::default() }.write(&mut out);
        }
        self.round += 1;
        let Self { saved, round, released } = self;
        let mut found = 0;
        let has_changed = |id, size| {
            found += 1;
            saved.insert(id, (size, *round)).is_none_or(|(old_size, _)| old_size != size)
        };
        engine.save_items(has_changed, &mut out);
        if found < saved.len() {
            released.extend(saved.extract_if(|_, (_, last_round)| last_round != round).map(|(id, _)| id));
        }
        out
    }

    /// Whether items that have left the engine are still saved.
    pub fn has_released(&self) -> bool {
        !self.released.is_empty()
    }

    /// Whether the engine held anything at the last update.
    pub fn holds_any(&self) -> bool {
        !self.saved.is_empty()
    }

    /// What saved bytes have to start with before anything is appended.
    pub fn start() -> &'static [u8] {
        &saved::START
    }
}
