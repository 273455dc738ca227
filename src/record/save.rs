//! Saves what an engine holds, so that another process can go on from there.

use super::engine::Engine;
use super::read::{Events, Found};
use super::saved::{self, HeldLine, Id, Item};
use super::write::Writer;
use crate::line::{Record, Sink, Source};
use crate::restore::RestoreError;
use bumpalo::Bump;

impl Engine {
    /// All that is held, for [`Engine::restore`] in a later process. It is empty if nothing is. Nothing is released.
    ///
    /// Held lines are saved as they were read, with any secrets in them.
    pub fn save(&mut self) -> Vec<u8> {
        let mut saved = saved::START.to_vec();
        self.save_items(|_, _| true, &mut saved);
        if saved == saved::START { Vec::new() } else { saved }
    }

    /// Appends the items that are wanted, given their id and a size that grows whenever they change.
    pub(super) fn save_items(&mut self, mut is_wanted: impl FnMut(Id, u64) -> bool, out: &mut Vec<u8>) {
        let Self { outbox, pipeline, encoding, .. } = self;
        for (key, waiting) in outbox.batches() {
            if is_wanted((saved::FINISHED, waiting.number), waiting.records.len() as u64) {
                let events = &waiting.records;
                Item { kind: saved::FINISHED, key, events, line: None, number: Some(waiting.number) }.write(out);
            }
        }
        let events = &mut Vec::new();
        pipeline.kept_records(|number, kept| {
            if is_wanted((saved::COUNT, number), kept.count) {
                events.clear();
                pipeline.write_kept(kept, &mut Writer::new(encoding, events));
                Item { kind: saved::COUNT, key: &kept.key, events, line: None, number: Some(number) }.write(out);
            }
        });
        pipeline.held_lines(|key, number, line| {
            if is_wanted((saved::HELD, number), line.original.len() as u64) {
                events.clear();
                Writer::new(encoding, events).pass(&Record::new(line.original, true, &line.frame));
                Item { kind: saved::HELD, key, events, line: Some(HeldLine::of(line)), number: Some(number) }
                    .write(out);
            }
        });
    }

    /// Holds again what [`Engine::save`] returned, as if its lines had come at `now`. On an error, nothing changes.
    pub fn restore(&mut self, saved: &[u8], now: u64) -> Result<(), RestoreError> {
        Item::read_all(saved)?.iter().for_each(|item| self.restore_item(item, now));
        Ok(())
    }

    fn restore_item(&mut self, item: &Item, now: u64) {
        let arena = Bump::new();
        let mut writer_name = Vec::new();
        let mut events = Events::new(&self.config, &arena, &mut writer_name);
        let mut records = Vec::new();
        let mut writer = Writer::new(&mut self.encoding, &mut records).with_outbox(None, &mut self.outbox);
        if let (Some(held), Some(Found::Line)) = (item.line, events.read(item.events)) {
            self.pipeline.restore(item.key, &held.restore(events.line, self.config.formats), now, &mut writer);
        } else {
            // Under other options, held text may no longer be where it is looked for. Its record then leaves as it
            // is, like those that were finished: through the stages, which an older release may not have had.
            let mut batch = self.pipeline.batch(Source::of_key(item.key), now, &mut writer);
            super::engine::push_finished(item.events, &mut batch);
        }
        writer.finish();
    }
}
