//! What a stage is, and what it is given.

use crate::component::Component;
use crate::config::Config;
use crate::event::{Event, Labels, Time};
use crate::line::{Frame, HostRecord, KeptFrame, Origin, Source};
use crate::merge::StreamId;
use bumpalo::Bump;

/// One step on every record's way out. It can change the text or the fields, drop records, add records, and have a
/// deadline. It implements the methods that it needs, and its state must be bounded.
pub trait Stage {
    /// Returns what replaces a host's record, if the keys beside its line have to change.
    fn host_record<'a>(&mut self, _record: HostRecord<'a>, _config: &Config, _arena: &'a Bump) -> Option<&'a [u8]> {
        None
    }

    /// Changes text before any field is read from it. It is called once for each entry, part and other line.
    fn text<'a>(&mut self, _text: &mut Text<'a>, _cx: &Context<'a>) {}

    /// Gives fields to a line that is no entry.
    fn labels<'a>(&mut self, _labels: &mut Labels<'a>, _frame: &Frame<'a>, _cx: &Context<'a>) {}

    /// Changes an event, takes note of it, or drops it.
    fn event<'a>(&mut self, _parsed: &mut Parsed<'a, '_>, _cx: &Context<'a>) -> Flow {
        Flow::Forward
    }

    /// When [`Stage::expire`] next has something to do.
    fn deadline(&self) -> Option<u64> {
        None
    }

    /// Readies the records that are due at `now`.
    fn expire(&mut self, _now: u64) {}

    /// Readies all the records that it keeps back: those of one source, or of every source.
    fn drain(&mut self, _source: Option<Source>, _now: u64) {}

    /// Whether [`Stage::take_ready`] has anything.
    fn has_ready(&self) -> bool {
        false
    }

    /// The records that it adds. They go through the stages after it.
    fn take_ready(&mut self) -> Vec<Added> {
        Vec::new()
    }

    /// Shows each record that it keeps back, for the state file, with a number that is that record's own.
    fn kept(&self, _show: &mut dyn FnMut(u64, &Added)) {}

    /// A stream has been evicted, and its id can be used again.
    fn forget(&mut self, _stream: StreamId) {}
}

/// Whether an event goes on to the next stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Forward,
    Drop,
}

/// Who wrote a line.
#[derive(Clone, Copy, Debug)]
pub struct Writer<'a> {
    /// The encoded source, then what tells its writers apart.
    pub key: &'a [u8],
    /// `None` for a writer that has had no entry, and for a record that a stage has added.
    pub stream: Option<StreamId>,
    /// The program that the key names.
    pub component: Component,
}

/// The circumstances of a record.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub config: &'a Config,
    pub origin: &'a Origin,
    pub writer: Writer<'a>,
    /// Holds text that a stage makes, until the record has left.
    pub arena: &'a Bump,
    pub now: u64,
}

/// An entry, a part of one, or another line, before it is read.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    /// A stage that changes this leaves a klog header as it is.
    pub bytes: &'a [u8],
    /// The length of that header, or 0 if it has none or that is not known.
    pub header_length: usize,
    /// What a journal or a log viewer had put before an entry.
    pub prefix: &'a [u8],
    pub starts_mid_line: bool,
    pub ends_mid_line: bool,
    /// A secret has been removed.
    pub is_redacted: bool,
}

/// An event, and the text that it was read from.
pub struct Parsed<'a, 'e> {
    pub event: &'e mut Event<'a>,
    pub text: &'a [u8],
    pub frame: &'a Frame<'a>,
    /// The text says more than the fields do.
    pub needs_text: bool,
    /// The place of the event's class among all classes.
    pub class_index: Option<usize>,
    /// It is the first that the stages see of its entry: no continuation, and no count of entries that they dropped.
    pub is_new: bool,
    /// False for an entry that is leaving because nothing more can be held.
    pub may_wait: bool,
}

/// A record that a stage adds, or keeps back in order to add it later.
#[derive(Clone, Debug)]
pub struct Added {
    /// The key of its writer.
    pub key: Vec<u8>,
    /// The event, as a store would have it.
    pub fields: serde_json::Value,
    pub text: Vec<u8>,
    pub needs_text: bool,
    pub frame: KeptFrame,
    /// How many entries it stands for.
    pub count: u64,
    /// When the last of them was logged.
    pub last_time: Option<Time>,
}

impl Added {
    pub fn event<'a>(&'a self, arena: &'a Bump) -> Event<'a> {
        let mut event = Event::from_stored(&self.fields, arena).unwrap_or_default();
        if self.count > 1 {
            event.repeats = Some(self.count);
            event.last_time = self.last_time;
        }
        event
    }
}
