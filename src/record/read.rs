//! Reads one event in a single pass, and notes where its text and the other keys that matter are.

use super::parsed;
use crate::config::{Config, Envelope};
use crate::envelope::export::{self, Export, Lookup};
use crate::line::{Frame, Line};
use crate::msgpack::{Reader, Token};
use crate::text::is_equal;
use bumpalo::Bump;
use std::borrow::Cow;
use std::ops::Range;

/// Two arrays of two, and the type of an event time.
const USUAL_START: [u8; 4] = [0x92, 0x92, 0xd7, 0];

/// What a top-level value in a chunk turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    /// A record with a line to read.
    Line,
    /// A record with none.
    Record,
    /// A record that has our fields already.
    Enriched,
    GroupStart,
    GroupEnd,
    /// Valid MessagePack, but no log event.
    Unknown,
}

/// Offsets into an event, which its line carries as [`Frame::marks`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Marks {
    /// The header of the body.
    pub body: usize,
    /// The header of the map that has the text: the body, or one inside it.
    pub parent: usize,
    /// The text's key.
    pub key: usize,
    pub has_time_key: bool,
    pub has_stream_key: bool,
}

impl Marks {
    const FLAG: u32 = 1 << 31;

    fn pack(self) -> [u32; 3] {
        let flagged = |offset: usize, flag: bool| offset as u32 | if flag { Self::FLAG } else { 0 };
        [flagged(self.body, self.has_time_key), flagged(self.parent, self.has_stream_key), self.key as u32]
    }

    #[inline]
    pub fn of(frame: &Frame) -> Self {
        let [body, parent, key] = frame.marks.map(|mark| (mark & !Self::FLAG) as usize);
        let [has_time_key, has_stream_key, _] = frame.marks.map(|mark| mark & Self::FLAG != 0);
        Self { body, parent, key, has_time_key, has_stream_key }
    }
}

/// Reads the events of one chunk. Its fields describe the last.
pub struct Events<'a, 'w> {
    config: &'a Config,
    pub arena: &'a Bump,
    pub raw: &'a [u8],
    pub line: Line<'a>,
    /// The values of the stream keys.
    pub writer: &'w mut Vec<u8>,
    /// The records of a file differ only in their time and their text. If the last one started as usual and ended
    /// with its text, this is what lay between the two, and the next that has the same there need not be read.
    between: Option<&'a [u8]>,
    /// Whether the last was read in that way.
    pub is_like_last: bool,
}

impl<'a, 'w> Events<'a, 'w> {
    pub fn new(config: &'a Config, arena: &'a Bump, writer: &'w mut Vec<u8>) -> Self {
        Self { config, arena, raw: &[], line: Line::default(), writer, between: None, is_like_last: false }
    }

    /// Reads the first value of `bytes`. `None` if it is malformed.
    #[inline]
    pub fn read(&mut self, bytes: &'a [u8]) -> Option<Found> {
        let found = self.read_like_last(bytes);
        self.is_like_last = found.is_some();
        found.or_else(|| self.read_anew(bytes))
    }

    /// Reads a record from which a secret has been removed, in place of the last.
    #[cold]
    pub fn read_changed(&mut self, bytes: &'a [u8]) -> Found {
        self.raw = bytes;
        let found = self.read_anew(bytes).unwrap_or(Found::Unknown);
        self.line.frame.is_redacted = true;
        self.between = None;
        found
    }

    /// Where in the record the bytes of its line are. Empty if the line was made from its keys.
    pub fn line_range(&self) -> Range<usize> {
        let frame = &self.line.frame;
        let end = self.raw.len() - frame.after.len();
        if frame.is_parsed { 0..0 } else { end - (self.line.text.len() - usize::from(frame.added_header))..end }
    }

    #[inline]
    fn read_like_last(&mut self, bytes: &'a [u8]) -> Option<Found> {
        let between = self.between?;
        let (before, value) = bytes.split_at_checked(USUAL_START.len() + 8 + between.len())?;
        let (&[0x92, 0x92, 0xd7, 0, a, b, c, d, _, _, _, _], same) = before.split_first_chunk()? else { return None };
        let seconds = u32::from_be_bytes([a, b, c, d]);
        let mut reader = Reader::new(value);
        self.line.text = (is_equal(same, between) && seconds < u32::MAX - 1).then(|| reader.str())??;
        self.raw = reader.since(bytes);
        let frame = &mut self.line.frame;
        frame.before = before;
        frame.after = &self.raw[self.raw.len()..];
        frame.seconds = seconds.into();
        Some(Found::Line)
    }

    #[inline(never)]
    fn read_anew(&mut self, bytes: &'a [u8]) -> Option<Found> {
        self.between = None;
        self.read_event(bytes).or_else(|| {
            let mut reader = Reader::new(bytes);
            reader.value()?;
            self.raw = reader.since(bytes);
            Some(Found::Unknown)
        })
    }

    fn read_event(&mut self, bytes: &'a [u8]) -> Option<Found> {
        let mut reader = Reader::new(bytes);
        let keys = &self.config.keys;
        let offset = |reader: &Reader| bytes.len() - reader.rest().len();
        reader.array().filter(|count| *count == 2)?;
        let has_metadata = reader.array().map_or(Some(false), |count| (count == 2).then_some(true))?;
        let seconds = reader.event_time().map(i64::from).or_else(|| other_time(&mut reader))?;
        reader.skip(has_metadata.into())?;
        let mut marks = Marks { body: offset(&reader), parent: offset(&reader), ..Marks::default() };
        let mut value_at = None;
        let mut has_target = false;
        let mut is_journal = false;
        let mut hints = parsed::Hints::default();
        self.writer.clear();
        for _ in 0..reader.map()? {
            let key_at = offset(&reader);
            let key = if let Token::Str(key) = reader.value()? { key } else { &[] };
            let at = offset(&reader);
            let value = reader.rest();
            let is_string = matches!(reader.value()?, Token::Str(_));
            if is_string && keys.text.below.is_empty() && is_equal(key, keys.text.top.as_bytes()) {
                marks.key = key_at;
                value_at = Some(at);
                continue;
            }
            has_target |= key == keys.target.as_bytes();
            marks.has_time_key |= key == b"time";
            marks.has_stream_key |= key == b"stream";
            is_journal |= matches!(key, b"_SYSTEMD_UNIT" | b"SYSLOG_IDENTIFIER" | b"_BOOT_ID" | b"_TRANSPORT");
            hints.note(key);
            for (index, path) in keys.stream.iter().enumerate().filter(|(_, path)| key == path.top.as_bytes()) {
                self.add_to_writer(
                    index,
                    descend(value, &path.below).map_or(&[], |place| scalar(&value[place.value..])),
                );
            }
        }
        self.raw = reader.since(bytes);
        self.line = Line::new(&[], seconds);
        self.line.frame.marks = marks.pack();
        match seconds {
            0xffff_ffff | -1 => return Some(Found::GroupStart),
            0xffff_fffe | -2 => return Some(Found::GroupEnd),
            _ if has_target || self.raw.len() >= Marks::FLAG as usize => return Some(Found::Enriched),
            _ => {}
        }
        // With both of these keys, the input has taken the runtime's wrapper off, and the time is the wrapper's.
        self.line.is_unwrapped = marks.has_time_key && marks.has_stream_key;
        // A journal's record has the time at which its line was written too, which proves the zone of klog's clock.
        self.line.frame.offset = (self.line.is_unwrapped || is_journal).then_some(0);
        let Some(value_at) = value_at else {
            return Some(self.find_text(marks, hints).map_or(Found::Record, |()| Found::Line));
        };
        self.set_text(marks, value_at)?;
        if self.line.frame.after.is_empty() && bytes.starts_with(&USUAL_START) {
            self.between = self.line.frame.before.get(USUAL_START.len() + 8..);
        }
        Some(Found::Line)
    }

    fn add_to_writer(&mut self, index: usize, value: &[u8]) {
        if !value.is_empty() {
            self.writer.extend_from_slice(&((value.len() as u64) << 8 | index as u64).to_le_bytes());
            self.writer.extend_from_slice(value);
        }
    }

    fn set_text(&mut self, marks: Marks, value_at: usize) -> Option<()> {
        let mut reader = Reader::new(&self.raw[value_at..]);
        self.line.text = reader.str()?;
        let frame = &mut self.line.frame;
        frame.before = &self.raw[..value_at];
        frame.after = reader.rest();
        frame.marks = marks.pack();
        Some(())
    }

    /// Looks further for a line: at a nested key, in keys that were parsed from one, or where exports have it.
    fn find_text(&mut self, marks: Marks, hints: parsed::Hints) -> Option<()> {
        let body = &self.raw[marks.body..];
        let path = &self.config.keys.text;
        let set_at = |events: &mut Self, place: Place| {
            let [parent, key, value] = [place.map, place.key, place.value].map(|offset| marks.body + offset);
            events.set_text(Marks { parent, key, ..marks }, value)
        };
        let nested = (!path.below.is_empty()).then(|| descend(body, [&path.top].into_iter().chain(&path.below)));
        if nested.flatten().and_then(|place| set_at(self, place)).is_some() {
            return Some(());
        }
        if hints.is_entry(self.config) {
            self.line.text = parsed::to_json(body, self.arena)?;
            self.line.is_unwrapped = true;
            self.line.frame.before = self.raw;
            self.line.frame.is_parsed = true;
            return Some(());
        }
        let has_string =
            |path| descend(body, path).is_some_and(|place| Reader::new(&body[place.value..]).str().is_some());
        let path = (self.config.envelope == Envelope::Auto).then(|| export::text_path(has_string))??;
        set_at(self, descend(body, path)?)?;
        let export = Export::read(&Body(body), self.line.text);
        if !export.header.is_empty() {
            self.line.text = self.arena.alloc_slice_copy(&[export.header.as_bytes(), self.line.text].concat());
        }
        export.describe(&mut self.line);
        self.writer.extend_from_slice(&export.writer);
        Some(())
    }
}

struct Body<'a>(&'a [u8]);

impl Lookup for Body<'_> {
    fn get(&self, path: &[&str]) -> Option<Cow<'_, str>> {
        match Reader::new(&self.0[descend(self.0, path)?.value..]).token()? {
            Token::Str(text) => Some(String::from_utf8_lossy(text)),
            Token::Uint(number) => Some(number.to_string().into()),
            _ => None,
        }
    }
}

/// Where a pair and the header of its map are.
#[derive(Clone, Copy, Default)]
struct Place {
    map: usize,
    key: usize,
    value: usize,
}

/// Follows `keys` from the value that starts `bytes`.
fn descend(bytes: &[u8], keys: impl IntoIterator<Item = impl AsRef<str>>) -> Option<Place> {
    keys.into_iter().try_fold(Place::default(), |outer, wanted| {
        let mut reader = Reader::new(&bytes[outer.value..]);
        for _ in 0..reader.map()? {
            let key = bytes.len() - reader.rest().len();
            if reader.value()? == Token::Str(wanted.as_ref().as_bytes()) {
                return Some(Place { map: outer.value, key, value: bytes.len() - reader.rest().len() });
            }
            reader.value()?;
        }
        None
    })
}

/// A string's bytes, or any other value's encoding.
fn scalar(bytes: &[u8]) -> &[u8] {
    let mut reader = Reader::new(bytes);
    if let Some(Token::Str(text)) = reader.value() { text } else { reader.since(bytes) }
}

fn other_time(reader: &mut Reader) -> Option<i64> {
    match reader.token()? {
        Token::Ext(0, &[a, b, c, d, _, _, _, _]) => Some(u32::from_be_bytes([a, b, c, d]).into()),
        Token::Uint(seconds) => seconds.try_into().ok(),
        Token::Int(seconds) => Some(seconds),
        Token::Float(seconds) => Some(seconds as i64),
        _ => None,
    }
}
