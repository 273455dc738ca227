//! A record without its text: what an entry keeps of its first line, and writes back as the same bytes.

use super::event::{Place, Record};
use crate::msgpack::Append;

/// What a container runtime's envelope says about a line.
#[derive(Clone, Copy, Debug)]
pub struct Wrapper<'a> {
    pub time: &'a [u8],
    pub seconds: u32,
    pub nanos: u32,
    pub stream: &'a [u8],
    /// CRI's `F` or `P`.
    pub tag: Option<u8>,
    /// Further keys and values, encoded.
    pub more: &'a [u8],
    pub more_count: u32,
}

impl Wrapper<'_> {
    /// Writes the keys that tail's multiline parsers give, and counts them. One that the record has is left as it is.
    #[inline(always)]
    pub fn write_keys(&self, has_time_key: bool, has_stream_key: bool, out: &mut Vec<u8>) -> u32 {
        if !has_time_key {
            out.extend_from_slice(b"\xa4time");
            out.put_str(self.time);
        }
        if !has_stream_key {
            out.extend_from_slice(b"\xa6stream");
            out.put_str(self.stream);
        }
        if let Some(tag) = self.tag {
            out.extend_from_slice(&[0xa2, b'_', b'p', 0xa1, tag]);
        }
        out.put_short(self.more);
        u32::from(!has_time_key) + u32::from(!has_stream_key) + u32::from(self.tag.is_some()) + self.more_count
    }
}

/// A record's content with the text's value cut out, and any keys of an envelope after it.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    bytes: Vec<u8>,
    metadata: (usize, usize),
    pairs: usize,
    count: u32,
    place: Place,
    /// The envelope's time, which replaces the record's.
    time: Option<(u32, u32)>,
    pub seconds: i64,
}

impl Frame {
    #[inline(always)]
    pub fn fill(&mut self, record: &Record, wrapper: Option<&Wrapper>) {
        self.bytes.clear();
        self.bytes.extend_from_slice(&record.content[..record.place.value]);
        self.bytes.put_short(&record.content[record.place.end..]);
        (self.metadata, self.pairs, self.count, self.place) =
            (record.metadata, record.pairs, record.count, record.place);
        (self.time, self.seconds) = (None, record.seconds);
        if let Some(wrapper) = wrapper {
            self.count += wrapper.write_keys(record.has_time_key, record.has_stream_key, &mut self.bytes);
            (self.time, self.seconds) = (Some((wrapper.seconds, wrapper.nanos)), wrapper.seconds.into());
        }
    }

    /// Like `clone_from`, which a derived `Clone` does not give without allocating.
    pub fn copy_from(&mut self, other: &Self) {
        let mut bytes = std::mem::take(&mut self.bytes);
        bytes.clone_from(&other.bytes);
        *self = Self { bytes, ..*other };
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn capacity(&self) -> usize {
        self.bytes.capacity()
    }

    /// Writes the event with `text`, or without the text key. The caller appends `added` more pairs.
    #[inline(always)]
    pub fn write(&self, out: &mut Vec<u8>, text: Option<&[u8]>, time: Option<(u32, u32)>, added: u32) {
        self.write_start(out, text.is_some(), time, added);
        if let Some(text) = text {
            out.put_str(text);
        }
        out.put_short(&self.bytes[self.place.value..]);
    }

    /// Writes all that comes before the text, or before the place where its key was.
    #[inline(always)]
    pub(super) fn write_start(&self, out: &mut Vec<u8>, has_text: bool, time: Option<(u32, u32)>, added: u32) {
        let Self { bytes, metadata, pairs, place: Place { key, value, parent, .. }, .. } = self;
        if metadata.0 < metadata.1 {
            out.extend_from_slice(&[0x92, 0x92])
        } else {
            out.push(0x92)
        }
        match time.or(self.time) {
            Some((seconds, nanos)) => {
                out.put_event_time(seconds, nanos);
                out.put_short(&bytes[metadata.0..metadata.1]);
            }
            None => out.put_short(&bytes[..metadata.1]),
        }
        out.put_map(self.count + added - u32::from(!has_text && parent.is_none()));
        match (has_text, parent) {
            (true, _) => out.extend_from_slice(&bytes[*pairs..*value]),
            (false, None) => out.put_short(&bytes[*pairs..*key]),
            (false, Some(parent)) => {
                out.extend_from_slice(&bytes[*pairs..parent.header]);
                out.put_map(parent.count - 1);
                out.extend_from_slice(&bytes[parent.pairs..*key]);
            }
        }
    }
}
