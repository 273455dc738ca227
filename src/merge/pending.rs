//! Lines that wait for later ones to show what they are: parts of a split line, and the start of a possible crash.

use crate::line::{KeptFrame, Unwrapped};
use crate::parse::line::LineKind;

/// The parts so far of a line that the container runtime split.
#[derive(Debug)]
pub struct Partial {
    pub frame: KeptFrame,
    pub text: Vec<u8>,
    pub deadline: u64,
    pub sequence: u64,
}

impl Partial {
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.text.len() + self.frame.size()
    }
}

/// Lines that are a crash if a stack follows.
#[derive(Debug, Default)]
pub struct PossibleCrash {
    pub lines: Vec<KeptLine>,
    pub bytes: usize,
    /// It runs from the first line, so that a busy stream of another program is not delayed line by line.
    pub deadline: u64,
}

/// A copy of a line.
#[derive(Debug)]
pub struct KeptLine {
    pub kind: LineKind,
    text: Vec<u8>,
    original: Vec<u8>,
    frame: KeptFrame,
    time_of_day: Option<u32>,
    ends_mid_line: bool,
    pub arrived: u64,
    pub sequence: u64,
}

impl KeptLine {
    pub fn new(line: &Unwrapped, arrived: u64, sequence: u64) -> Self {
        Self {
            kind: line.kind,
            text: line.text.into(),
            original: line.original.into(),
            frame: KeptFrame::new(&line.frame, line.prefix),
            time_of_day: line.time_of_day,
            ends_mid_line: line.ends_mid_line,
            arrived,
            sequence,
        }
    }

    /// As an unmarked line.
    pub fn line(&self) -> Unwrapped<'_> {
        Unwrapped {
            text: &self.text,
            time_of_day: self.time_of_day,
            ends_mid_line: self.ends_mid_line,
            ..Unwrapped::kept(&self.original, &self.frame)
        }
    }

    pub fn size(&self) -> usize {
        size_of::<Self>() + self.text.len() + self.original.len() + self.frame.size()
    }
}
