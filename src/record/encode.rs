//! An event's fields as a MessagePack map.

use crate::event::{Fields, Time, TimePrinter, Visitor};

// MessagePack's markers. `rmp` has them only behind a call.
const FIXMAP: u8 = 0x80;
const FIXARRAY: u8 = 0x90;
const FIXSTR: u8 = 0xa0;
const FALSE: u8 = 0xc2;
const F64: u8 = 0xcb;
const U16: u8 = 0xcd;
const U64: u8 = 0xcf;
const STR8: u8 = 0xd9;
const STR32: u8 = 0xdb;
const ARRAY32: u8 = 0xdd;
const MAP16: u8 = 0xde;
const MAP32: u8 = 0xdf;

/// Room for a name and any value but a long string, so that a field is written with one check.
const SLACK: usize = 320;

/// Encodes into a buffer of its own. A `Vec` would be checked and updated in memory for each of the many small parts.
#[derive(Debug, Default)]
pub struct Encoder {
    buffer: Vec<u8>,
    times: TimePrinter,
}

impl Encoder {
    pub fn encode(&mut self, fields: &impl Fields) -> &[u8] {
        loop {
            let length = map(fields, &mut self.buffer, 0, &mut self.times);
            if length + SLACK <= self.buffer.len() {
                return &self.buffer[..length];
            }
            self.buffer.resize((length + SLACK).next_power_of_two().max(4096), 0);
        }
    }
}

/// Writes a map at `start`, and returns its end. What does not fit is only measured.
#[inline(never)]
fn map(fields: &impl Fields, buffer: &mut [u8], start: usize, times: &mut TimePrinter) -> usize {
    let mut cursor = Cursor { buffer, at: start + 1, times, count: 0 };
    fields.visit(&mut cursor);
    let Cursor { buffer, at: end, count, .. } = cursor;
    // The count is known only now. Most maps have a header of one byte, and the others make room for three.
    match buffer.get_mut(start..end + 2) {
        Some([header, ..]) if count < 16 => *header = FIXMAP | count,
        Some(room) => {
            room.copy_within(1..end - start, 3);
            room[..3].copy_from_slice(&[MAP16, 0, count]);
        }
        None => {}
    }
    if count < 16 { end } else { end + 2 }
}

struct Cursor<'a> {
    buffer: &'a mut [u8],
    at: usize,
    times: &'a mut TimePrinter,
    count: u8,
}

// These are inlined so that a name is a constant, and a field that is absent costs one comparison.
impl Cursor<'_> {
    /// Writes a name unless it is empty, then the `N` bytes that start its value, and then under 256 more.
    #[inline(always)]
    fn put<const N: usize>(&mut self, name: &'static str, start: [u8; N], rest: &[u8]) {
        let value = if name.is_empty() { 0 } else { 1 + name.len() };
        if let Some(room) = self.buffer.get_mut(self.at..).and_then(<[u8]>::first_chunk_mut::<SLACK>) {
            room[0] = FIXSTR | name.len() as u8;
            room[1..][..name.len()].copy_from_slice(name.as_bytes());
            room[value..][..N].copy_from_slice(&start);
            room[value + N..][..rest.len()].copy_from_slice(rest);
        }
        self.at += value + N + rest.len();
        self.count += u8::from(!name.is_empty());
    }

    #[inline(always)]
    fn put_long(&mut self, bytes: &[u8]) {
        if let Some(room) = self.buffer.get_mut(self.at..self.at + bytes.len()) {
            room.copy_from_slice(bytes);
        }
        self.at += bytes.len();
    }

    #[inline(always)]
    fn string(&mut self, name: &'static str, text: &str) {
        match text.len() {
            length @ ..32 => self.put(name, [FIXSTR | length as u8], text.as_bytes()),
            length @ 32..256 => self.put(name, [STR8, length as u8], text.as_bytes()),
            length => {
                self.put(name, [STR32], &(length as u32).to_be_bytes());
                self.put_long(text.as_bytes());
            }
        }
    }

    /// Starts an array or a map, with the marker for fewer than 16 items or with that for any number.
    #[inline(always)]
    fn header(&mut self, name: &'static str, [short, long]: [u8; 2], count: usize) {
        match count {
            ..16 => self.put(name, [short | count as u8], &[]),
            _ => self.put(name, [long], &(count as u32).to_be_bytes()),
        }
    }
}

impl Visitor for Cursor<'_> {
    #[inline(always)]
    fn text(&mut self, name: &'static str, value: &str) {
        if !value.is_empty() {
            self.string(name, value);
        }
    }

    #[inline(always)]
    fn integer(&mut self, name: &'static str, value: Option<u64>) {
        match value {
            None => {}
            Some(value @ ..0x80) => self.put(name, [value as u8], &[]),
            Some(value @ ..0x1_0000) => self.put(name, [U16], &(value as u16).to_be_bytes()),
            Some(value) => self.put(name, [U64], &value.to_be_bytes()),
        }
    }

    #[inline(always)]
    fn float(&mut self, name: &'static str, value: Option<f64>) {
        if let Some(value) = value {
            self.put(name, [F64], &value.to_be_bytes());
        }
    }

    #[inline(always)]
    fn flag(&mut self, name: &'static str, value: Option<bool>) {
        if let Some(value) = value {
            self.put(name, [FALSE | u8::from(value)], &[]);
        }
    }

    #[inline(always)]
    fn time(&mut self, name: &'static str, value: Option<Time>) {
        if let Some(text) = value.map(|time| self.times.print(time)) {
            self.put(name, [FIXSTR | text.len() as u8], &text);
        }
    }

    #[inline(always)]
    fn pairs(&mut self, name: &'static str, pairs: &[(&str, &str)]) {
        if !pairs.is_empty() {
            self.header(name, [FIXMAP, MAP32], pairs.len());
            for (key, value) in pairs {
                self.string("", key);
                self.string("", value);
            }
        }
    }

    #[inline(always)]
    fn map<T: Fields>(&mut self, name: &'static str, value: Option<&T>) {
        if let Some(fields) = value {
            self.put(name, [], &[]);
            self.at = map(fields, self.buffer, self.at, self.times);
        }
    }

    #[inline(always)]
    fn list<T: Fields>(&mut self, name: &'static str, items: &[T]) {
        if !items.is_empty() {
            self.header(name, [FIXARRAY, ARRAY32], items.len());
            for fields in items {
                self.at = map(fields, self.buffer, self.at, self.times);
            }
        }
    }

    #[inline(always)]
    fn json(&mut self, name: &'static str, value: Option<&serde_json::Value>) {
        if let Some(encoded) = value.and_then(encode_json) {
            self.put(name, [], &[]);
            self.put_long(&encoded);
        }
    }
}

#[cold]
fn encode_json(value: &serde_json::Value) -> Option<Vec<u8>> {
    rmp_serde::to_vec(value).ok()
}
