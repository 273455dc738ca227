//! What a format that has one entry a line has to give.

use crate::enrich::Reading;
use crate::event::LogFormat;

/// A format that has one entry a line.
pub struct Format {
    /// What the `formats` option calls it.
    pub family: LogFormat,
    /// A quick test that every entry passes and most other lines fail.
    pub may_start: fn(&[u8]) -> bool,
    pub read: Read,
}

/// Fills in the event, or finds that the line is no entry after all.
pub type Read = for<'a> fn(&mut Reading<'a>, &'a str) -> Option<()>;
