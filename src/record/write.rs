//! The sink that writes log events. Records that pass through are not copied until something else has to be written.

use super::encode::Encoder;
use super::outbox::Outbox;
use super::read::Marks;
use crate::config::Config;
use crate::envelope::container::event_seconds;
use crate::event::{Event, Fields};
use crate::line::{Record, Sink, Source, Wrapper};
use crate::msgpack::{Append, Reader};
use crate::parse::json;
use std::ops::Range;

/// What writing keeps from call to call.
#[derive(Debug)]
pub struct Encoding {
    /// Encoded.
    target_key: Vec<u8>,
    /// The keys that lead to the text, for a record that a stage makes.
    text_path: Vec<String>,
    sets_timestamp: bool,
    fields: Encoder,
}

impl Encoding {
    pub fn new(config: &Config) -> Self {
        let mut target_key = Vec::new();
        target_key.put_str(config.keys.target.as_bytes());
        let text_path = config.text_path().map(String::from).collect();
        Self { target_key, text_path, sets_timestamp: config.set_timestamp, fields: Encoder::default() }
    }
}

pub struct Writer<'a> {
    encoding: &'a mut Encoding,
    out: &'a mut Vec<u8>,
    chunk: &'a [u8],
    /// The part of the chunk that comes next in the output but has not been copied.
    pending: Range<usize>,
    is_started: bool,
    /// Where the record that is being written starts. It is still set if that ended in a panic.
    torn: Option<usize>,
    /// The source that `out` is for, if any, and where the records of others go. `None` if `out` takes them all.
    routes: Option<(Option<Source<'a>>, &'a mut Outbox)>,
    /// The other source that is selected, encoded, and where its records start in `out`.
    other: Option<(Vec<u8>, usize)>,
}

impl<'a> Writer<'a> {
    pub fn new(encoding: &'a mut Encoding, out: &'a mut Vec<u8>) -> Self {
        Self { encoding, out, chunk: &[], pending: 0..0, is_started: false, torn: None, routes: None, other: None }
    }

    /// Makes the records of every source but `own` go to the outbox.
    pub fn with_outbox(self, own: Option<Source<'a>>, outbox: &'a mut Outbox) -> Self {
        Self { routes: Some((own, outbox)), ..self }
    }

    /// Makes the output one that replaces `chunk`, and starts it with the `earlier` records from the outbox.
    pub fn replace(&mut self, chunk: &'a [u8], earlier: Option<&[u8]>) {
        self.chunk = chunk;
        if let Some(earlier) = earlier {
            self.copy_pending();
            self.out.extend_from_slice(earlier);
        }
    }

    /// Returns false, having written nothing, if the output would be the chunk itself.
    pub fn finish(mut self) -> bool {
        self.move_to_outbox();
        let is_same = !self.is_started && self.pending == (0..self.chunk.len());
        if !is_same && !self.pending.is_empty() {
            self.copy_pending();
        }
        !is_same
    }

    /// Moves the records of the other source that is selected.
    #[inline]
    fn move_to_outbox(&mut self) {
        if let (Some((_, outbox)), Some((source, start))) = (&mut self.routes, self.other.take()) {
            outbox.add(Source::of_key(&source), &self.out[start..]);
            self.out.truncate(start);
        }
    }

    /// Writes a record with fields. `time` replaces its own.
    #[inline]
    fn write_with(&mut self, record: &Record, time: Option<(u32, u32)>, fields: &impl Fields) {
        self.copy_pending();
        self.torn = Some(self.out.len());
        if record.frame.before.is_empty() {
            self.write_new(record);
        } else {
            self.write(record, time, 1);
        }
        self.out.put_bytes(&self.encoding.target_key);
        self.out.extend_from_slice(self.encoding.fields.encode(fields));
        self.torn = None;
    }

    /// Writes a record that came from no host's. The caller appends one more pair.
    #[cold]
    fn write_new(&mut self, Record { text, frame, .. }: &Record) {
        self.out.extend_from_slice(&[0x92, 0x92]);
        self.out.put_event_time(event_seconds(frame.seconds).unwrap_or(0), frame.wrapper_nanos);
        self.out.put_map(0);
        for (depth, key) in self.encoding.text_path.iter().enumerate() {
            self.out.put_map(if depth == 0 { 2 } else { 1 });
            self.out.put_str(key.as_bytes());
        }
        self.out.put_str(text);
    }

    /// Where in the chunk the record lies, if it is there exactly as it is to leave.
    #[inline]
    fn place(&self, Record { text, frame, .. }: &Record) -> Option<Range<usize>> {
        let offset = |pointer: *const u8| pointer.addr().wrapping_sub(self.chunk.as_ptr().addr());
        let start = Some(offset(frame.before.as_ptr())).filter(|start| *start < self.chunk.len())?;
        let end = start + frame.before.len();
        if frame.is_parsed {
            return Some(start..end);
        }
        let mut reader = Reader::new(self.chunk.get(end..)?);
        let is_same = std::ptr::eq(reader.str()?, *text) && frame.wrapper.is_empty();
        is_same.then(|| start..offset(reader.rest().as_ptr()) + frame.after.len())
    }

    #[inline]
    fn copy_pending(&mut self) {
        if !self.is_started {
            self.is_started = true;
            // Enough for nearly any chunk: growing would copy it, and pages that are never touched cost nothing.
            self.out.reserve((self.chunk.len() * 3).min(self.chunk.len() + (4 << 20)) + 512);
        }
        if !self.pending.is_empty() {
            self.out.extend_from_slice(&self.chunk[self.pending.clone()]);
            self.pending.start = self.pending.end;
        }
    }

    /// Writes the record. The caller appends `added` more pairs.
    #[inline]
    fn write(&mut self, &Record { text, keeps_text, frame, .. }: &Record, time: Option<(u32, u32)>, added: u32) {
        let marks = Marks::of(frame);
        let wrapper = frame.wrapper();
        let before = frame.before;
        let out = &mut *self.out;
        match time.or_else(|| Some((frame.seconds as u32, wrapper?.nanos))) {
            Some(time) => write_start_at(time, &before[..marks.body], out),
            None => out.put_bytes(&before[..marks.body]),
        }
        let added = added + wrapper.map_or(0, |wrapper| count_keys(&wrapper, marks));
        let (count, pairs) = split_map(&before[marks.body..]);
        let key_length = before.len() - marks.key;
        if frame.is_parsed || keeps_text {
            out.put_map(count + added);
            out.put_bytes(pairs);
            if !frame.is_parsed {
                out.put_str(text);
            }
        } else if marks.parent == marks.body {
            out.put_map(count + added - 1);
            out.put_bytes(&pairs[..pairs.len() - key_length]);
        } else {
            let (inner_count, inner) = split_map(&before[marks.parent..]);
            out.put_map(count + added);
            out.put_bytes(&before[before.len() - pairs.len()..marks.parent]);
            out.put_map(inner_count - 1);
            out.put_bytes(&inner[..inner.len() - key_length]);
        }
        out.put_bytes(frame.after);
        if let Some(wrapper) = wrapper {
            write_keys(&wrapper, marks, out);
        }
    }
}

impl Sink for Writer<'_> {
    fn event(&mut self, event: &Event, record: &Record) {
        let time = event.time.filter(|_| self.encoding.sets_timestamp);
        self.write_with(record, time.and_then(|time| Some((event_seconds(time.seconds())?, time.nanos()))), event);
    }

    fn pass(&mut self, record: &Record) {
        if let Some(start) = self.torn.take() {
            self.out.truncate(start);
        }
        if let Some(labels) = record.labels {
            return self.write_with(record, None, labels);
        }
        if let Some(place) = self.place(record) {
            if place.start != self.pending.end {
                self.copy_pending();
                self.pending.start = place.start;
            }
            return self.pending.end = place.end;
        }
        self.copy_pending();
        if record.frame.is_parsed {
            self.out.extend_from_slice(record.frame.before)
        } else {
            self.write(record, None, 0)
        }
    }

    fn select(&mut self, source: Source) {
        let Some((own, _)) = self.routes else { return };
        self.move_to_outbox();
        if own != Some(source) {
            self.copy_pending();
            self.other = Some((source.encoded(), self.out.len()));
        }
    }
}

/// The size of the map that starts `bytes`, and what follows its header.
#[inline]
fn split_map(bytes: &[u8]) -> (u32, &[u8]) {
    let mut reader = Reader::new(bytes);
    (reader.map().unwrap_or(0), reader.rest())
}

/// Writes the `start` of an event, up to its body, with another time.
#[inline]
fn write_start_at((seconds, nanos): (u32, u32), start: &[u8], out: &mut Vec<u8>) {
    let mut reader = Reader::new(start);
    reader.array();
    if reader.array().is_some() {
        out.extend_from_slice(&[0x92, 0x92])
    } else {
        out.push(0x92)
    }
    if reader.event_time().is_none() {
        reader.token();
    }
    out.put_event_time(seconds, nanos);
    out.put_bytes(reader.rest());
}

#[inline]
fn count_keys(wrapper: &Wrapper, marks: Marks) -> u32 {
    let has_third = !wrapper.tag.is_empty() || !wrapper.attributes.is_empty();
    u32::from(!marks.has_time_key) + u32::from(!marks.has_stream_key) + u32::from(has_third)
}

/// Writes the keys that tail's multiline parsers give. One that the record has is left as it is.
#[inline]
fn write_keys(wrapper: &Wrapper, marks: Marks, out: &mut Vec<u8>) {
    if !marks.has_time_key {
        out.extend_from_slice(b"\xa4time");
        out.put_str(wrapper.time);
    }
    if !marks.has_stream_key {
        out.extend_from_slice(b"\xa6stream");
        match wrapper.stream {
            // With a constant length, the copy needs no call.
            b"stderr" => out.extend_from_slice(b"\xa6stderr"),
            stream => out.put_str(stream),
        }
    }
    if let [tag] = wrapper.tag {
        out.extend_from_slice(&[0xa2, b'_', b'p', 0xa1, *tag]);
    } else if !wrapper.attributes.is_empty() {
        write_attributes(wrapper.attributes, out);
    }
}

#[cold]
fn write_attributes(attributes: &[u8], out: &mut Vec<u8>) {
    let arena = bumpalo::Bump::new();
    let mut strings = Vec::new();
    json::object(crate::text::lossy(attributes, &arena), &arena, |key, value| {
        value.string().map(|text| strings.extend([key, text]))
    });
    out.put_str(b"attrs");
    out.put_map(strings.len() as u32 / 2);
    strings.iter().for_each(|text| out.put_str(text.as_bytes()));
}
