//! The counts that the collapsing stages keep back. The first entry of a group is kept, and stands for the others.

use super::traits::{Added, Context, Parsed};
use crate::event::Time;
use crate::line::{KeptFrame, Source};
use crate::merge::StreamId;
use foldhash::HashMap;

/// About what an event's fields take in memory, apart from their text.
const FIELDS_BYTES: usize = 2 << 10;

#[derive(Debug)]
struct Group {
    /// It rises with each new group.
    number: u64,
    record: Added,
}

/// The groups of one stream, which leave together.
#[derive(Debug)]
struct Window {
    groups: HashMap<u64, Group>,
    deadline: u64,
    bytes: usize,
}

#[derive(Debug, Default)]
pub struct Counts {
    windows: HashMap<StreamId, Window>,
    ready: Vec<Group>,
    bytes: usize,
    groups_made: u64,
}

impl Counts {
    /// Counts an entry in the group with this key. A stream's first group waits at most `wait_ms`.
    ///
    /// Returns false, having done nothing, if a new group would exceed `max_held_bytes`.
    pub fn add(&mut self, stream: StreamId, key: u64, wait_ms: u64, parsed: &Parsed, cx: &Context) -> bool {
        let event = &*parsed.event;
        let count = event.repeats.unwrap_or(1);
        let last_time: Option<Time> = event.last_time.or(event.time);
        if let Some(Group { record, .. }) = self.windows.get_mut(&stream).and_then(|window| window.groups.get_mut(&key))
        {
            record.count += count;
            record.last_time = record.last_time.max(last_time);
            return true;
        }
        let frame = KeptFrame::new(parsed.frame, &[]);
        let bytes = FIELDS_BYTES + 2 * parsed.text.len() + frame.size() + cx.writer.key.len();
        let has_room = self.bytes + bytes <= cx.config.merge.max_held_bytes;
        let Some(Ok(fields)) = has_room.then(|| serde_json::to_value(event)) else { return false };
        let record = Added {
            key: cx.writer.key.into(),
            fields,
            text: parsed.text.into(),
            needs_text: parsed.needs_text,
            frame,
            count,
            last_time,
        };
        let deadline = cx.now.saturating_add(wait_ms);
        let window = self.windows.entry(stream).or_insert(Window { groups: HashMap::default(), deadline, bytes: 0 });
        self.groups_made += 1;
        window.groups.insert(key, Group { number: self.groups_made, record });
        window.bytes += bytes;
        self.bytes += bytes;
        true
    }

    /// Readies a stream's groups.
    pub fn end(&mut self, stream: StreamId) {
        if let Some(window) = self.windows.remove(&stream) {
            self.bytes -= window.bytes;
            self.ready.extend(window.groups.into_values());
        }
    }

    fn end_where(&mut self, is_due: impl Fn(&Window) -> bool) {
        let due: Vec<_> = self.windows.iter().filter(|(_, window)| is_due(window)).map(|(stream, _)| *stream).collect();
        due.into_iter().for_each(|stream| self.end(stream));
    }

    pub fn deadline(&self) -> Option<u64> {
        self.windows.values().map(|window| window.deadline).min()
    }

    pub fn expire(&mut self, now: u64) {
        self.end_where(|window| window.deadline <= now);
    }

    pub fn drain(&mut self, source: Option<Source>) {
        let is_from = |group: &Group| source.is_none_or(|source| Source::of_key(&group.record.key) == source);
        self.end_where(|window| window.groups.values().next().is_none_or(is_from));
    }

    #[inline]
    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    /// In the order of the groups' first entries.
    pub fn take_ready(&mut self) -> Vec<Added> {
        self.ready.sort_unstable_by_key(|group| group.number);
        self.ready.drain(..).map(|group| group.record).collect()
    }

    pub fn kept(&self, show: &mut dyn FnMut(u64, &Added)) {
        self.windows
            .values()
            .flat_map(|window| window.groups.values())
            .for_each(|group| show(group.number, &group.record));
    }
}

/// The methods of a stage that only hand on to its field `counts`.
macro_rules! delegate_to_counts {
    () => {
        fn deadline(&self) -> Option<u64> {
            self.counts.deadline()
        }

        fn expire(&mut self, now: u64) {
            self.counts.expire(now);
        }

        fn drain(&mut self, source: Option<$crate::line::Source>, _now: u64) {
            self.counts.drain(source);
        }

        #[inline]
        fn has_ready(&self) -> bool {
            self.counts.has_ready()
        }

        fn take_ready(&mut self) -> Vec<Added> {
            self.counts.take_ready()
        }

        fn kept(&self, show: &mut dyn FnMut(u64, &Added)) {
            self.counts.kept(show);
        }
    };
}

pub(super) use delegate_to_counts;
