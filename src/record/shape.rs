//! The records of a file differ only in their time and their text, so one tells how to read and write the next.

use super::{Frame, Record, Wrapper};
use crate::msgpack::{Append, Reader};
use crate::text::is_equal;

/// Two arrays of two, and the type of an event time.
const START: [u8; 4] = [0x92, 0x92, 0xd7, 0];
/// The length of that and of the time.
const TIME_END: usize = START.len() + 8;

/// What lies between the time and the text, in an event that starts as usual and ends with its text.
#[derive(Clone, Copy)]
pub struct Shape<'a>(&'a [u8]);

/// An event of a known shape.
#[derive(Clone, Copy)]
pub struct Shaped<'a> {
    /// Up to the end of its time.
    start: &'a [u8; TIME_END],
    pub text: &'a [u8],
    /// The events after it.
    pub after: &'a [u8],
}

impl<'a> Shape<'a> {
    /// `before_text` is an event up to its text.
    pub fn of(before_text: &'a [u8]) -> Option<Self> {
        before_text.get(TIME_END..).filter(|_| before_text.starts_with(&START)).map(Self)
    }

    pub fn len(self) -> usize {
        self.0.len()
    }

    /// The first of `events`, if it has this shape and is no group marker.
    #[inline(always)]
    pub fn read(self, events: &'a [u8]) -> Option<Shaped<'a>> {
        let (start, rest) = events.split_first_chunk().filter(|(start, _)| start.starts_with(&START))?;
        let (same, value) = rest.split_at_checked(self.0.len())?;
        let mut reader = Reader::new(is_equal(same, self.0).then_some(value)?);
        Some(Shaped { start, text: reader.str()?, after: reader.rest() }).filter(|event| event.seconds() < u32::MAX - 1)
    }
}

impl Shaped<'_> {
    #[inline(always)]
    pub fn seconds(&self) -> u32 {
        let &[_, _, _, _, a, b, c, d, ..] = self.start;
        u32::from_be_bytes([a, b, c, d])
    }
}

/// Writes what a [`Frame`] would for each event of one shape, with no need to fill one.
#[derive(Debug, Default)]
pub struct Mould {
    /// From the time to the text, for a record without its text and for one with it. Each is padded, and has its length.
    middles: [(Vec<u8>, usize); 2],
    has_time_key: bool,
    has_stream_key: bool,
}

impl Mould {
    /// Takes the shape of `record`, for events to which the caller adds one pair. `frame` is scratch.
    pub fn fit(&mut self, record: &Record, wrapper: Option<&Wrapper>, frame: &mut Frame) {
        frame.fill(record, wrapper);
        for ((middle, length), has_text) in self.middles.iter_mut().zip([false, true]) {
            middle.clear();
            frame.write_start(middle, has_text, None, 1);
            *length = middle.len() - TIME_END;
            middle.extend_from_slice(&[0; 32]);
        }
        (self.has_time_key, self.has_stream_key) = (record.has_time_key, record.has_stream_key);
    }

    /// Like [`Frame::write`].
    #[inline(always)]
    pub fn write(
        &self,
        out: &mut Vec<u8>,
        (event, wrapper): (&Shaped, Option<&Wrapper>),
        text: Option<&[u8]>,
        time: Option<(u32, u32)>,
    ) {
        let mut start = *event.start;
        if let Some((seconds, nanos)) = time.or(wrapper.map(|wrapper| (wrapper.seconds, wrapper.nanos))) {
            start[START.len()..].copy_from_slice(&(u64::from(seconds) << 32 | u64::from(nanos)).to_be_bytes());
        }
        out.extend_from_slice(&start);
        let (middle, length) = &self.middles[usize::from(text.is_some())];
        out.put_first::<32>(&middle[TIME_END..], *length);
        if let Some(text) = text {
            out.put_str(text);
        }
        if let Some(wrapper) = wrapper {
            wrapper.write_keys(self.has_time_key, self.has_stream_key, out);
        }
    }
}
