//! Reads one event in a single pass and notes where the keys that matter are.

use super::KeyPath;
use crate::msgpack::{Reader, Token};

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
    pub time: &'a [u8],
    pub seconds: i64,
    /// Empty in a legacy event.
    pub metadata: &'a [u8],
    pub count: u32,
    pub pairs: &'a [u8],
    pub text: Option<&'a [u8]>,
    pub place: Place,
    pub has_target: bool,
    pub has_time_key: bool,
    pub has_stream_key: bool,
    /// The value of each stream key; empty where it is absent.
    pub stream: [&'a [u8]; MAX_STREAM_KEYS],
}

/// Where the text's key and value are, as offsets into the body's pairs.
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
        Some(event)
    }

    #[inline(always)]
    fn read_event(&mut self, reader: &mut Reader<'a>, keys: &Keys) -> Option<Event> {
        let Token::Array(2) = reader.token()? else { return None };
        let mut start = reader.rest();
        let mut time = reader.token()?;
        let has_metadata = matches!(time, Token::Array(2));
        if has_metadata {
            start = reader.rest();
            time = reader.token()?;
        }
        self.time = reader.since(start);
        self.seconds = match time {
            Token::Ext(0, &[a, b, c, d, _, _, _, _]) => u32::from_be_bytes([a, b, c, d]).into(),
            Token::Uint(seconds) => seconds.try_into().ok()?,
            Token::Int(seconds) => seconds,
            Token::Float(seconds) => seconds as i64,
            _ => return None,
        };
        start = reader.rest();
        if has_metadata {
            reader.value()?;
        }
        self.metadata = reader.since(start);
        self.read_body(reader, keys)?;
        Some(match self.seconds {
            0xffff_ffff | -1 => Event::GroupStart,
            0xffff_fffe | -2 => Event::GroupEnd,
            _ => Event::Record,
        })
    }

    #[inline(always)]
    fn read_body(&mut self, reader: &mut Reader<'a>, keys: &Keys) -> Option<()> {
        let Token::Map(count) = reader.token()? else { return None };
        let pairs = reader.rest();
        (self.count, self.text) = (count, None);
        (self.has_target, self.has_time_key, self.has_stream_key) = (false, false, false);
        self.stream = Default::default();
        for _ in 0..count {
            let at_key = reader.rest();
            let key = reader.value()?;
            let at_value = reader.rest();
            let value = reader.value()?;
            let Token::Str(key) = key else { continue };
            if key == keys.text.top.as_bytes() {
                if !keys.text.below.is_empty() {
                    self.read_nested_text(pairs, at_value, &keys.text);
                } else if let Token::Str(text) = value {
                    let offset = |rest: &[u8]| pairs.len() - rest.len();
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
                    *slot = stream_value(at_value, path).unwrap_or_default();
                }
            }
        }
        self.pairs = reader.since(pairs);
        Some(())
    }

    fn read_nested_text(&mut self, pairs: &[u8], top_value: &'a [u8], path: &KeyPath) {
        let Some(nested) = path.descend(top_value) else { return };
        let mut reader = Reader::new(nested.value);
        let Some(Token::Str(text)) = reader.token() else { return };
        let offset = |rest: &[u8]| pairs.len() - rest.len();
        self.text = Some(text);
        self.place = Place {
            key: offset(nested.key),
            value: offset(nested.value),
            end: offset(reader.rest()),
            parent: Some(Parent { header: offset(nested.map), pairs: offset(nested.pairs), count: nested.count }),
        };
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
