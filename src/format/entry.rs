//! Reads an entry in the format that its start shows.

use super::formats::Formats;
use super::{crash, klog};
use crate::component::Component;
use crate::enrich::{Dates, Reading};
use crate::line::Origin;
use crate::merge::{Entry, Start};
use crate::text::lossy;

/// What is known about the log that an entry is in.
pub struct Log<'a> {
    pub formats: Formats,
    pub origin: &'a Origin,
    /// The program that the stream's key names: its tag, unit, banner or prefix.
    #[allow(dead_code, reason = "for lines that are entries only in a control-plane program's log")]
    pub component: Component,
    pub dates: &'a mut Dates,
}

/// Fills in all the fields that `text`, which is the entry's after the stages, gives. `None` if a line that might have
/// been an entry is none.
#[inline]
pub fn read<'a>(reading: &mut Reading<'a>, entry: &Entry, text: &'a [u8], log: Log) -> Option<()> {
    let whole = lossy(text, reading.arena);
    let text = if matches!(entry.start, Start::Whole) { whole } else { reading.capped(whole) };
    match entry.start {
        Start::Header(header) => {
            log.dates.anchor = klog::read(reading, header, text, entry.trace_id).or(log.dates.anchor);
            reading.event.time = reading.calendar.time(&header.stamp, entry.frame, log.dates, log.origin.date);
            if entry.frame.added_header > 0 {
                reading.event.pid = None;
            }
        }
        Start::Whole => log.formats.read(reading, text)?,
        Start::Crash => crash::read(reading, text),
        Start::Orphan => klog::read_orphan(reading, text, entry.trace_id.unwrap_or_default()),
        Start::Continuation => klog::read_continuation(reading, text, entry),
    }
    Some(())
}
