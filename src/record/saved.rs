//! The format in which an engine saves what it holds: in MessagePack, a version and then [`Item`]s.
//!
//! An item replaces an earlier one of its kind and number, so changes can be appended. Version 1 has no numbers, and
//! its lines end after `time_of_day`.

use crate::format::Formats;
use crate::line::{Frame, Line, Source, Unwrapped};
use crate::msgpack::Reader;
use crate::restore::{RestoreError, after_version};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

const VERSION: u64 = 2;

/// Finished records that wait to be delivered.
pub const FINISHED: u8 = 0;
/// Held text, in the record that its first line came in.
pub const HELD: u8 = 1;
/// A count of collapsed entries so far, as a finished record.
pub const COUNT: u8 = 2;

/// What tells an item from the others: its kind and its number.
pub type Id = (u8, u64);

/// An array, in this order.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Item<'a> {
    pub kind: u8,
    /// It starts with an encoded source. An item with no key removes the earlier one.
    #[serde(with = "serde_bytes")]
    pub key: &'a [u8],
    #[serde(with = "serde_bytes")]
    pub events: &'a [u8],
    #[serde(default, borrow)]
    pub line: Option<HeldLine<'a>>,
    #[serde(default)]
    pub number: Option<u64>,
}

/// What was found out about a line when it was unwrapped, which its event does not say. An array, in this order.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct HeldLine<'a> {
    #[serde(with = "serde_bytes")]
    prefix: &'a [u8],
    #[serde(with = "serde_bytes")]
    component: &'a [u8],
    /// What an entry would take of the event's text, if that is not all of it.
    #[serde(borrow, with = "serde_bytes")]
    text: Option<&'a [u8]>,
    is_partial: bool,
    gap: u16,
    seconds: i64,
    offset: Option<i32>,
    time_of_day: Option<u32>,
    #[serde(default, with = "serde_bytes")]
    node: &'a [u8],
    #[serde(default)]
    is_redacted: bool,
    #[serde(default)]
    nanos: u32,
}

impl<'a> HeldLine<'a> {
    pub fn of(line: &Unwrapped<'a>) -> Self {
        let Unwrapped { prefix, is_partial, gap, time_of_day, frame, .. } = *line;
        let Frame { component, seconds, offset, node, is_redacted, wrapper_nanos: nanos, .. } = frame;
        let text = Some(line.text).filter(|text| !is_partial && *text != line.original);
        Self { prefix, component, text, is_partial, gap, seconds, offset, time_of_day, node, is_redacted, nanos }
    }

    /// The line again, given what its event has. An entry's last line can be empty, so no line ending is taken off.
    pub fn restore(self, line: Line<'a>, formats: Formats) -> Unwrapped<'a> {
        let Self { prefix, component, text, is_partial, gap, seconds, offset, time_of_day, node, is_redacted, nanos } =
            self;
        let text = text.unwrap_or(line.text);
        let frame = Frame { component, seconds, offset, node, is_redacted, wrapper_nanos: nanos, ..line.frame };
        let kind = formats.kind_of(text);
        Unwrapped { kind, text, prefix, is_partial, gap, time_of_day, ..Unwrapped::new(line.text, frame) }
    }
}

/// What saved bytes start with, unless they are empty.
pub const START: [u8; 1] = [VERSION as u8];

impl<'a> Item<'a> {
    pub fn write(&self, out: &mut Vec<u8>) {
        rmp_serde::encode::write(out, self).expect("a Vec takes any bytes");
    }

    fn is_valid(&self) -> bool {
        let is_removal = self.key.is_empty() && self.number.is_some();
        is_removal
            || Source::decode(self.key).is_some() && self.kind <= COUNT && (self.kind == HELD) == self.line.is_some()
    }

    /// The items that have not been replaced or removed, each in the place where its number first stood.
    pub fn read_all(saved: &'a [u8]) -> Result<Vec<Self>, RestoreError> {
        if saved.is_empty() {
            return Ok(Vec::new());
        }
        let mut rest = after_version(saved, VERSION)?;
        let mut items: Vec<Self> = Vec::new();
        let mut places = HashMap::<Id, usize>::default();
        while !rest.is_empty() {
            let mut reader = Reader::new(rest);
            reader.value().ok_or(RestoreError::Malformed)?;
            let item = rmp_serde::from_slice(reader.since(rest)).ok().filter(Self::is_valid);
            let item = item.ok_or(RestoreError::Malformed)?;
            let place = item.number.map(|number| *places.entry((item.kind, number)).or_insert(items.len()));
            match place.and_then(|place| items.get_mut(place)) {
                Some(earlier) => *earlier = item,
                None => items.push(item),
            }
            rest = reader.rest();
        }
        items.retain(|item| !item.key.is_empty());
        Ok(items)
    }
}
