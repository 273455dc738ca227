//! A line after its envelope has been taken off.

use super::frame::{Frame, KeptFrame};
use crate::parse::line::{LineKind, trim};

/// A line without what was wrapped around it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unwrapped<'a> {
    pub kind: LineKind,
    /// Without its prefix, colour codes and line ending.
    pub text: &'a [u8],
    pub prefix: &'a [u8],
    /// What leaves if it is no part of an entry.
    pub original: &'a [u8],
    pub frame: Frame<'a>,
    /// The time of day in a prefix that has no date, in seconds.
    pub time_of_day: Option<u32>,
    /// How much white space lay between the prefix and the text.
    pub gap: u16,
    /// The container runtime split a line, and this part is not its last.
    pub is_partial: bool,
    /// The start of this line has left already, because the line was split and could not wait.
    pub starts_mid_line: bool,
    /// The rest of this line is still to come, for the same reason.
    pub ends_mid_line: bool,
    /// The stream's next line is at hand, and has a header.
    pub precedes_header: bool,
}

/// When a line was written or read, as far as that can show a pause between lines.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    pub seconds: i64,
    pub is_written: bool,
}

impl Moment {
    /// In seconds, if this is when a line was written.
    pub fn time_of_day(self) -> Option<u32> {
        self.is_written.then(|| self.seconds.rem_euclid(86_400) as u32)
    }

    /// The seconds between two moments. Some have no date, so whole days do not count.
    pub fn distance(self, other: Self) -> u64 {
        let apart = self.seconds.abs_diff(other.seconds) % 86_400;
        apart.min(86_400 - apart)
    }
}

impl<'a> Unwrapped<'a> {
    /// A line whose kind is still to be found.
    #[inline]
    pub fn new(original: &'a [u8], frame: Frame<'a>) -> Self {
        Self { text: trim(original), original, frame, ..Self::default() }
    }

    /// The same for a line whose frame and prefix were kept from an earlier call.
    pub fn kept(original: &'a [u8], frame: &'a KeptFrame) -> Self {
        let (frame, prefix) = frame.get();
        Self { prefix, ..Self::new(original, frame) }
    }

    #[inline]
    pub fn moment(&self) -> Moment {
        let is_written = self.time_of_day.is_some() || self.frame.offset.is_some();
        Moment { seconds: self.time_of_day.map_or(self.frame.seconds, i64::from), is_written }
    }
}
