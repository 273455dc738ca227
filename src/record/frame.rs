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

/// The time, the metadata and the body's pairs with the text's value cut out, back to back.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    bytes: Vec<u8>,
    metadata: usize,
    pairs: usize,
    count: u32,
    place: Place,
    pub seconds: i64,
}

impl Frame {
    #[inline]
    pub fn fill(&mut self, record: &Record, wrapper: Option<&Wrapper>) {
        let bytes = &mut self.bytes;
        bytes.clear();
        match wrapper {
            Some(wrapper) => bytes.put_event_time(wrapper.seconds, wrapper.nanos),
            None => put_short(bytes, record.time),
        }
        self.metadata = bytes.len();
        put_short(bytes, record.metadata);
        self.pairs = bytes.len();
        put_short(bytes, &record.pairs[..record.place.value]);
        put_short(bytes, &record.pairs[record.place.end..]);
        (self.count, self.place, self.seconds) = (record.count, record.place, record.seconds);
        if let Some(wrapper) = wrapper {
            self.add_keys(record, wrapper);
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
        put_short(&mut self.bytes, wrapper.more);
        self.count += wrapper.more_count;
        self.seconds = wrapper.seconds.into();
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
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>, text: Option<&[u8]>, time: Option<(u32, u32)>, added: u32) {
        let (head, pairs) = self.bytes.split_at(self.pairs);
        out.push(0x92);
        if self.metadata < self.pairs {
            out.push(0x92);
        }
        match time {
            Some((seconds, nanos)) => {
                out.put_event_time(seconds, nanos);
                out.extend_from_slice(&head[self.metadata..]);
            }
            None => out.extend_from_slice(head),
        }
        let Place { key, value, parent, .. } = self.place;
        match (text, parent) {
            (Some(text), _) => {
                out.put_map(self.count + added);
                out.extend_from_slice(&pairs[..value]);
                out.put_str(text);
            }
            (None, None) => {
                out.put_map(self.count + added - 1);
                put_short(out, &pairs[..key]);
            }
            (None, Some(parent)) => {
                out.put_map(self.count + added);
                out.extend_from_slice(&pairs[..parent.header]);
                out.put_map(parent.count - 1);
                out.extend_from_slice(&pairs[parent.pairs..key]);
            }
        }
        put_short(out, &pairs[value..]);
    }
}

/// Appends bytes that are often none or one, which is not worth a call to `memcpy`.
#[inline(always)]
fn put_short(out: &mut Vec<u8>, bytes: &[u8]) {
    match bytes {
        [] => {}
        [byte] => out.push(*byte),
        _ => out.extend_from_slice(bytes),
    }
}
