//! Reads one event in a single pass and notes where the keys that matter are.

use super::{KeyPath, Shape};
use crate::msgpack::{Reader, Token};
use crate::text::is_equal;

pub const MAX_STREAM_KEYS: usize = 8;

/// The keys to look for.
#[derive(Clone, Debug)]
pub struct Keys {
    pub text: KeyPath,
    pub target: String,
    pub stream: Vec<KeyPath>,
}

/// What a top-level value in a chunk turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Record,
    GroupStart,
    GroupEnd,
    /// Valid MessagePack, but no log event.
    Unknown,
}

/// The parts of a log event, borrowed from its chunk.
#[derive(Default)]
pub struct Record<'a> {
    pub raw: &'a [u8],
    /// From the time to the event's end.
    pub content: &'a [u8],
    /// Where in that the metadata starts and ends. A legacy event has none.
    pub metadata: (usize, usize),
    pub seconds: i64,
    pub count: u32,
    /// Where the body's pairs start.
    pub pairs: usize,
    pub text: Option<&'a [u8]>,
    pub place: Place,
    pub has_target: bool,
    pub has_time_key: bool,
    pub has_stream_key: bool,
    pub has_stream_values: bool,
    /// The value of each stream key; empty where it is absent.
    pub stream: [&'a [u8]; MAX_STREAM_KEYS],
    pub shape: Option<Shape<'a>>,
}

/// Where the text's key and value are, as offsets into the record's content.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub key: usize,
    pub value: usize,
    pub end: usize,
    pub parent: Option<Parent>,
}

/// The nested map that holds the text.
#[derive(Clone, Copy, Debug)]
pub struct Parent {
    pub header: usize,
    pub pairs: usize,
    pub count: u32,
}

impl<'a> Record<'a> {
    /// Reads the first value of `bytes` into `self`. `raw` is set for every kind of event; `None` if it is malformed.
    #[inline]
    pub fn read(&mut self, bytes: &'a [u8], keys: &Keys) -> Option<Event> {
        if self.read_like_last(bytes).is_some() {
            return Some(Event::Record);
        }
        self.shape = None;
        let mut reader = Reader::new(bytes);
        let event = match self.read_event(&mut reader, keys) {
            Some(event) => event,
            None => {
                reader = Reader::new(bytes);
                reader.value()?;
                Event::Unknown
            }
        };
        self.raw = reader.since(bytes);
        let ends_with_text = self.text.is_some() && self.place.end == self.content.len() && self.place.parent.is_none();
        if event == Event::Record && ends_with_text {
            self.shape = Shape::of(&self.raw[..self.raw.len() - self.content.len() + self.place.value]);
        }
        Some(event)
    }

    /// All but the time and the text is known from the last record.
    #[inline(always)]
    fn read_like_last(&mut self, bytes: &'a [u8]) -> Option<()> {
        let event = self.shape?.read(bytes)?;
        (self.text, self.seconds) = (Some(event.text), event.seconds().into());
        self.raw = &bytes[..bytes.len() - event.after.len()];
        self.content = &self.raw[2..];
        self.place.end = self.content.len();
        Some(())
    }

    /// With both of these keys, a record has been unwrapped already, and its text is the program's own.
    #[inline(always)]
    pub fn is_unwrapped(&self) -> bool {
        self.has_time_key && self.has_stream_key
    }

    #[inline(always)]
    fn read_event(&mut self, reader: &mut Reader<'a>, keys: &Keys) -> Option<Event> {
        reader.array().filter(|count| *count == 2)?;
        let has_metadata = match reader.array() {
            Some(2) => true,
            Some(_) => return None,
            None => false,
        };
        let start = reader.rest();
        self.seconds = match reader.event_time() {
            Some(seconds) => seconds.into(),
            None => other_time(reader)?,
        };
        self.metadata.0 = start.len() - reader.rest().len();
        match has_metadata.then(|| reader.map()) {
            None | Some(Some(0)) => {}
            Some(Some(count)) => reader.skip(2 * u64::from(count))?,
            Some(None) => reader.skip(1)?,
        }
        self.metadata.1 = start.len() - reader.rest().len();
        self.read_body(reader, start, keys)?;
        self.content = reader.since(start);
        Some(match self.seconds {
            0xffff_ffff | -1 => Event::GroupStart,
            0xffff_fffe | -2 => Event::GroupEnd,
            _ => Event::Record,
        })
    }

    #[inline(always)]
    fn read_body(&mut self, reader: &mut Reader<'a>, content: &[u8], keys: &Keys) -> Option<()> {
        let count = reader.map()?;
        (self.count, self.pairs, self.text) = (count, content.len() - reader.rest().len(), None);
        (self.has_target, self.has_time_key, self.has_stream_key) = (false, false, false);
        if std::mem::take(&mut self.has_stream_values) {
            self.stream = Default::default();
        }
        for _ in 0..count {
            let at_key = reader.rest();
            let Some(key) = reader.str() else {
                reader.skip(2)?;
                continue;
            };
            let at_value = reader.rest();
            let value = reader.str();
            if value.is_none() {
                reader.skip(1)?;
            }
            if is_equal(key, keys.text.top.as_bytes()) {
                if !keys.text.below.is_empty() {
                    self.read_nested_text(content, at_value, &keys.text);
                } else if let Some(text) = value {
                    let offset = |rest: &[u8]| content.len() - rest.len();
                    self.text = Some(text);
                    self.place = Place {
                        key: offset(at_key),
                        value: offset(at_value),
                        end: offset(reader.rest()),
                        parent: None,
                    };
                    continue;
                }
            }
            self.has_target |= key == keys.target.as_bytes();
            self.has_time_key |= key == b"time";
            self.has_stream_key |= key == b"stream";
            for (slot, path) in self.stream.iter_mut().zip(&keys.stream) {
                if key == path.top.as_bytes() {
                    (*slot, self.has_stream_values) = (stream_value(at_value, path).unwrap_or_default(), true);
                }
            }
        }

        Some(())
    }

    fn read_nested_text(&mut self, content: &[u8], top_value: &'a [u8], path: &KeyPath) {
        let Some(nested) = path.descend(top_value) else { return };
        let mut reader = Reader::new(nested.value);
        let Some(Token::Str(text)) = reader.token() else { return };
        let offset = |rest: &[u8]| content.len() - rest.len();
        self.text = Some(text);
        self.place = Place {
            key: offset(nested.key),
            value: offset(nested.value),
            end: offset(reader.rest()),
            parent: Some(Parent { header: offset(nested.map), pairs: offset(nested.pairs), count: nested.count }),
        };
    }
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

/// A string's bytes, or any other value's encoding.
fn stream_value<'a>(top_value: &'a [u8], path: &KeyPath) -> Option<&'a [u8]> {
    let start = if path.below.is_empty() { top_value } else { path.descend(top_value)?.value };
    let mut reader = Reader::new(start);
    Some(match reader.value()? {
        Token::Str(text) => text,
        _ => reader.since(start),
    })
}
