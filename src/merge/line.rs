//! A line on its way into a stream, borrowed from its chunk or kept from an earlier one.

use crate::parse::line::LineKind;
use crate::record::{Frame, Record, Wrapper};

/// The record that a line came in.
#[derive(Clone, Copy)]
pub enum Carrier<'a> {
    Record(&'a Record<'a>, Option<&'a Wrapper<'a>>),
    Kept(&'a Frame),
}

impl Carrier<'_> {
    #[inline(always)]
    pub fn copy_to(self, frame: &mut Frame) {
        match self {
            Self::Record(record, wrapper) => frame.fill(record, wrapper),
            Self::Kept(kept) => frame.copy_from(kept),
        }
    }
}

/// How a line leaves if it is not klog.
#[derive(Clone, Copy)]
pub enum Verbatim<'a> {
    /// As these bytes: its whole event.
    Event(&'a [u8]),
    /// As this text, in its carrier.
    Text(&'a [u8]),
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub kind: LineKind,
    /// Without its prefix, colour codes and line ending.
    pub text: &'a [u8],
    pub prefix: &'a [u8],
    /// The time in its prefix, in Unix seconds.
    pub seconds: Option<i64>,
    pub carrier: Carrier<'a>,
    pub verbatim: Verbatim<'a>,
}

impl<'a> Line<'a> {
    /// A line with no prefix.
    #[inline]
    pub fn new(text: &'a [u8], carrier: Carrier<'a>, verbatim: Verbatim<'a>) -> Self {
        let text = crate::parse::line::trim(text);
        Self { kind: LineKind::of(text), text, prefix: &[], seconds: None, carrier, verbatim }
    }
}

/// A line whose fate later lines decide.
#[derive(Clone, Debug)]
pub struct KeptLine {
    pub text: Vec<u8>,
    prefix: Vec<u8>,
    seconds: Option<i64>,
    frame: Frame,
    verbatim: Vec<u8>,
    is_event: bool,
    pub arrived: u64,
    pub sequence: u64,
}

impl KeptLine {
    pub fn new(line: &Line, arrived: u64, sequence: u64) -> Self {
        let mut frame = Frame::default();
        line.carrier.copy_to(&mut frame);
        let (Verbatim::Event(verbatim) | Verbatim::Text(verbatim)) = line.verbatim;
        let is_event = matches!(line.verbatim, Verbatim::Event(_));
        let (text, prefix, verbatim) = (line.text.to_vec(), line.prefix.to_vec(), verbatim.to_vec());
        Self { text, prefix, seconds: line.seconds, frame, verbatim, is_event, arrived, sequence }
    }

    pub fn as_line(&self, kind: LineKind) -> Line<'_> {
        let verbatim = if self.is_event { Verbatim::Event(&self.verbatim) } else { Verbatim::Text(&self.verbatim) };
        let Self { text, prefix, seconds, frame, .. } = self;
        Line { kind, text, prefix, seconds: *seconds, carrier: Carrier::Kept(frame), verbatim }
    }

    pub fn size(&self) -> usize {
        size_of::<Self>() + self.text.len() + self.prefix.len() + self.frame.bytes().len() + self.verbatim.len()
    }
}
