//! A record without its text: what an entry keeps of its first line, and writes back as the same bytes.

use super::event::{Place, Record};
use crate::msgpack::Append;

/// The length of an encoded event time.
const EVENT_TIME: usize = 10;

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
            self.add_keys(record, wrapper);
        }
    }

    /// Becomes the frame of a record that differs from its own only in time and text.
    #[inline(always)]
    pub fn take_time(&mut self, record: &Record) {
        if let (Some(own), Some(time)) = (self.bytes.first_chunk_mut::<EVENT_TIME>(), record.content.first_chunk()) {
            (*own, self.seconds) = (*time, record.seconds);
        }
    }

    /// The keys that tail's multiline parsers give. A key that the record already has is left as it is.
    fn add_keys(&mut self, record: &Record, wrapper: &Wrapper) {
        if !record.has_time_key {
            self.bytes.extend_from_slice(b"\xa4time");
            self.bytes.put_str(wrapper.time);
            self.count += 1;
        }
        if !record.has_stream_key {
            self.bytes.extend_from_slice(b"\xa6stream");
            self.bytes.put_str(wrapper.stream);
            self.count += 1;
        }
        if let Some(tag) = wrapper.tag {
            self.bytes.extend_from_slice(&[0xa2, b'_', b'p', 0xa1, tag]);
            self.count += 1;
        }
        self.bytes.put_short(wrapper.more);
        self.count += wrapper.more_count;
        (self.time, self.seconds) = (Some((wrapper.seconds, wrapper.nanos)), wrapper.seconds.into());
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
        out.put_map(self.count + added - u32::from(text.is_none() && parent.is_none()));
        match (text, parent) {
            (Some(text), _) => {
                out.extend_from_slice(&bytes[*pairs..*value]);
                out.put_str(text);
            }
            (None, None) => out.put_short(&bytes[*pairs..*key]),
            (None, Some(parent)) => {
                out.extend_from_slice(&bytes[*pairs..parent.header]);
                out.put_map(parent.count - 1);
                out.extend_from_slice(&bytes[parent.pairs..*key]);
            }
        }
        out.put_short(&bytes[*value..]);
    }
}
