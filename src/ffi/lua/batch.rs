//! Writes the engine's records as JSON, which a `remap` turns into events again.
//!
//! Vector takes a table from Lua value by value, and sends each emitted event on alone, which costs several times
//! what `parse_json` does. VRL copies whatever it loops over, so what JSON cannot hold is kept apart from the
//! records, and merged into them by a key that they share.

use super::event::{NO_TIME, TIME_TYPE};
use crate::msgpack::{Reader, Token};
use crate::scan;

/// A buffer that has grown past this is not kept.
pub const MAX_IDLE_BYTES: usize = 4 << 20;

/// Keys count from here, so that they have one length and sort in the records' order.
const FIRST_KEY: u64 = 1_000_000_000;

/// The records that wait to be emitted, as the members of three JSON objects, each with a comma after it.
#[derive(Default)]
pub struct Batch {
    count: u64,
    /// The records that JSON can hold.
    records: Vec<u8>,
    /// Each of the others, with a list of `[path, type, text]` for the values that have to be put back.
    inexact: Vec<u8>,
    /// Each event's own time, in nanoseconds since the Unix epoch.
    times: Vec<u8>,
}

impl Batch {
    /// Adds a chunk of records.
    pub fn add(&mut self, records: &[u8]) {
        let mut reader = Reader::new(records);
        let mut writer = Writer::default();
        while !reader.rest().is_empty() {
            let start = self.records.len();
            if self.add_record(&mut reader, &mut writer).is_none() {
                return self.records.truncate(start);
            }
        }
    }

    fn add_record<'a>(&mut self, reader: &mut Reader<'a>, writer: &mut Writer<'a>) -> Option<()> {
        reader.array()?;
        // A record that the engine made has metadata after its time.
        let has_metadata = reader.array().is_some();
        let Token::Ext(_, time) = reader.token()? else { return None };
        reader.skip(has_metadata.into())?;
        let time = u64::from_be_bytes(time.try_into().ok()?);
        let mut digits = itoa::Buffer::new();
        let key = digits.format(FIRST_KEY + self.count).as_bytes();
        let start = self.records.len();
        write_key(key, &mut self.records);
        let record = self.records.len();
        writer.map(reader.map()?, reader, &mut self.records)?;
        self.records.push(b',');
        if !writer.values.is_empty() {
            write_key(key, &mut self.inexact);
            self.inexact.push(b'[');
            self.inexact.extend_from_slice(&self.records[record..]);
            self.inexact.push(b'[');
            self.inexact.append(&mut writer.values);
            close(b']', &mut self.inexact);
            self.inexact.extend_from_slice(b"],");
            self.records.truncate(start);
        }
        if time as u32 != NO_TIME {
            write_key(key, &mut self.times);
            let nanos = (time >> 32) * 1_000_000_000 + u64::from(time as u32);
            self.times.extend_from_slice(itoa::Buffer::new().format(nanos).as_bytes());
            self.times.push(b',');
        }
        self.count += 1;
        Some(())
    }

    /// Moves the three objects into `out`, whose parts are all empty if there are no records.
    pub fn take(&mut self, out: &mut [Vec<u8>; 3]) {
        out.iter_mut().for_each(Vec::clear);
        if std::mem::take(&mut self.count) == 0 {
            return;
        }
        for (members, object) in [&mut self.records, &mut self.inexact, &mut self.times].into_iter().zip(out) {
            object.push(b'{');
            object.append(members);
            close(b'}', object);
            members.shrink_to(MAX_IDLE_BYTES);
        }
    }
}

enum Step<'a> {
    Key(&'a [u8]),
    Index(u32),
}

#[derive(Default)]
struct Writer<'a> {
    /// The way to the value in hand.
    path: Vec<Step<'a>>,
    /// The `[path, type, text]` of the record's values that JSON cannot hold, each with a comma after it.
    values: Vec<u8>,
}

impl<'a> Writer<'a> {
    /// Writes a pair and a comma.
    #[inline]
    fn pair(&mut self, key: &'a [u8], reader: &mut Reader<'a>, out: &mut Vec<u8>) -> Option<()> {
        write_key(key, out);
        self.item(Step::Key(key), reader, out)
    }

    /// Writes a value and a comma.
    #[inline]
    fn item(&mut self, step: Step<'a>, reader: &mut Reader<'a>, out: &mut Vec<u8>) -> Option<()> {
        self.path.push(step);
        match reader.token()? {
            Token::Str(text) | Token::Bin(text) => {
                if !write_string(text, out) {
                    self.set_aside("bytes", &hex(text));
                }
            }
            Token::Uint(number) => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
            Token::Int(number) => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
            Token::Float(number) => {
                let start = out.len();
                serde_json::to_writer(&mut *out, &number).ok()?;
                // `parse_json` is exact for up to fifteen digits and a point, and may round the rest differently.
                if number.is_infinite() || out.len() - start > 16 || out[start..].contains(&b'e') {
                    self.set_aside("float", format!("{number:e}").as_bytes());
                }
            }
            Token::Bool(flag) => out.extend_from_slice(if flag { b"true" } else { b"false" }),
            Token::Ext(TIME_TYPE, text) => {
                write_string(text, out);
                self.set_aside("timestamp", text);
            }
            Token::Nil | Token::Ext(..) => out.extend_from_slice(b"null"),
            Token::Array(count) => self.list(count, reader, out)?,
            Token::Map(count) => self.map(count, reader, out)?,
        }
        self.path.pop();
        out.push(b',');
        Some(())
    }

    fn list(&mut self, count: u32, reader: &mut Reader<'a>, out: &mut Vec<u8>) -> Option<()> {
        out.push(b'[');
        (0..count).try_for_each(|index| self.item(Step::Index(index), reader, out))?;
        close(b']', out);
        Some(())
    }

    fn map(&mut self, count: u32, reader: &mut Reader<'a>, out: &mut Vec<u8>) -> Option<()> {
        out.push(b'{');
        (0..count).try_for_each(|_| self.pair(reader.str()?, reader, out))?;
        close(b'}', out);
        Some(())
    }

    /// Notes that the value in hand is to be made from `text`.
    #[cold]
    fn set_aside(&mut self, kind: &str, text: &[u8]) {
        let out = &mut self.values;
        out.extend_from_slice(b"[[");
        for step in &self.path {
            match step {
                Step::Key(key) => drop(write_string(key, out)),
                Step::Index(index) => out.extend_from_slice(itoa::Buffer::new().format(*index).as_bytes()),
            }
            out.push(b',');
        }
        close(b']', out);
        out.extend_from_slice(format!(",\"{kind}\",").as_bytes());
        write_string(text, out);
        out.extend_from_slice(b"],");
    }
}

/// Ends an array or an object, in place of the comma after its last item.
#[inline]
fn close(bracket: u8, out: &mut Vec<u8>) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}

#[inline]
fn write_key(key: &[u8], out: &mut Vec<u8>) {
    write_string(key, out);
    out.push(b':');
}

/// Returns false if the text is not UTF-8, and then what is written is only like it.
#[inline]
fn write_string(text: &[u8], out: &mut Vec<u8>) -> bool {
    let needs_care = |block: scan::Block| !block.within(b' ', b'~') | block.equals(b'"') | block.equals(b'\\');
    if scan::first(text, 0, needs_care).is_none() {
        out.push(b'"');
        out.extend_from_slice(text);
        out.push(b'"');
        return true;
    }
    let valid = simdutf8::basic::from_utf8(text);
    // Writing a string to a `Vec` cannot fail.
    let _ = serde_json::to_writer(out, &valid.map_or_else(|_| String::from_utf8_lossy(text), Into::into));
    valid.is_ok()
}

fn hex(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xf]).map(|digit| b"0123456789abcdef"[digit as usize]).collect()
}
