//! Reads an entry in the format that its start shows, and adds what its prefix and its wrapper say.

use super::formats::Formats;
use super::{crash, klog};
use crate::component::{Component, program_of_unit};
use crate::enrich::{Dates, Reading, Writer};
use crate::event::{Event, LogFormat, Time};
use crate::line::Origin;
use crate::merge::{Entry, Start};
use crate::parse::identity::Identity;
use crate::parse::prefix_time::{self, PrefixTime};
use crate::text::lossy;
use crate::{facts, signal};

/// What is known about the log that an entry is in.
pub struct Log<'a> {
    pub formats: Formats,
    pub origin: &'a Origin,
    /// The program that the stream's key names: its tag, unit, banner or prefix.
    pub component: Component,
    pub history: &'a mut History,
    /// Whether an ordinary klog entry is to get its time.
    pub needs_time: bool,
}

/// What a writer's earlier entries have shown.
#[derive(Debug, Default)]
pub struct History {
    dates: Dates,
    /// One of them is an entry that only a control plane's programs write.
    is_control_plane: bool,
    /// The last had several lines, so it may be quoting another program's output.
    may_be_quoting: bool,
    /// The program that one of them named as itself.
    program: &'static str,
}

/// Fills in all the fields that `text`, which is the entry's after the stages, gives. `None` if a line that might have
/// been an entry is none.
#[inline]
pub fn read<'a>(reading: &mut Reading<'a>, entry: &Entry, text: &'a [u8], prefix: &'a str, mut log: Log) -> Option<()> {
    let whole = lossy(text, reading.arena);
    let text = if matches!(entry.start, Start::Whole) { whole } else { reading.capped(whole) };
    let identity = if prefix.is_empty() { Identity::default() } else { Identity::of_prefix(prefix) };
    let is_journal = !identity.unit.is_empty();
    match entry.start {
        Start::Header(header) => {
            let dates = &mut log.history.dates;
            dates.anchor = klog::read(reading, header, text, entry.trace_id).or(dates.anchor);
            if log.needs_time || signal::may_be_evidence(&reading.event) {
                let date = log.origin.date;
                reading.event.time = reading.calendar.time(&header.stamp, entry.frame, dates, date, is_journal);
            }
            if entry.frame.added_header > 0 {
                reading.event.pid = None;
            }
        }
        Start::Whole if log.formats.read(reading, text).is_some() => {}
        Start::Whole => read_headerless(reading, entry, text, &identity, &mut log)?,
        Start::Crash => crash::read(reading, text),
        Start::Orphan => klog::read_orphan(reading, text, entry.trace_id.unwrap_or_default()),
        Start::Continuation => klog::read_continuation(reading, text, entry),
    }
    if matches!(entry.start, Start::Whole | Start::Crash) {
        if reading.event.time.is_none() {
            reading.event.time = time_without_zone(reading, entry, prefix, is_journal, &mut log);
        } else if let Some((time, offset)) = reading.event.time.zip(reading.utc_offset) {
            reading.calendar.note_zone(time, offset, &mut log.history.dates, is_journal);
        }
    }
    let event = &mut reading.event;
    log.history.may_be_quoting = entry.lines > 1 || event.continued;
    log.history.is_control_plane = log.history.is_control_plane || shows_control_plane(event);
    if !prefix.is_empty() && !event.continued {
        event.node = identity.node;
        // k0s names the program of each line that it relays.
        if event.component.is_empty() && (identity.program != "k0s" || entry.frame.component.is_empty()) {
            event.component = identity.program;
        }
    }
    Some(())
}

/// Whether only a control plane's programs write such an entry. These include the first ones after a start.
fn shows_control_plane(event: &Event) -> bool {
    const START_UP: [&str; 4] =
        ["Generated self-signed cert", "external host was not specified", "Loaded client CA", "FLAG: --kube-api-qps"];
    !facts::process(event).component.is_empty()
        || event.dependency == "etcd"
        || event.file == "plugins.go" && event.message.contains("admission controller")
        || START_UP.iter().any(|start| event.message.starts_with(start))
}

#[inline(never)]
fn read_headerless<'a>(
    reading: &mut Reading<'a>,
    entry: &Entry,
    line: &'a str,
    identity: &Identity<'a>,
    log: &mut Log,
) -> Option<()> {
    let relayed = || program_of_unit(str::from_utf8(entry.frame.component).unwrap_or_default());
    let program = match identity.program {
        "k0s" if !entry.frame.component.is_empty() => relayed(),
        // The journal names each line's writer, whatever the file is called.
        program if !program.is_empty() || !identity.unit.is_empty() => program,
        _ => {
            let names = [relayed(), program_of_unit(&log.origin.component), log.component.name(), log.history.program];
            names.into_iter().find(|name| !name.is_empty()).unwrap_or_default()
        }
    };
    let follows_own_entry = log.history.is_control_plane && !log.history.may_be_quoting;
    let writer = Writer { program, unit: identity.unit, follows_own_entry };
    log.formats.read_headerless(reading, line, writer)?;
    let event = &mut reading.event;
    if event.format == LogFormat::Logrus {
        if event.component.is_empty() {
            event.component = program;
        }
        log.history.program = program_of_unit(event.component);
    }
    Some(())
}

/// The time of an entry whose own stamp has no zone, or that has no stamp. It is never that of an earlier entry.
#[inline(never)]
fn time_without_zone(
    reading: &mut Reading,
    entry: &Entry,
    prefix: &str,
    is_journal: bool,
    log: &mut Log,
) -> Option<Time> {
    let frame = entry.frame;
    let dates = &mut log.history.dates;
    if let Some(local) = reading.local_time {
        return reading.calendar.local_time(local, frame, dates);
    }
    if frame.offset.is_some() {
        return Some(Time(frame.seconds * 1_000_000 + i64::from(frame.wrapper_nanos / 1000)));
    }
    match prefix_time::parse(prefix)? {
        PrefixTime::Stamp(stamp) => reading.calendar.time(&stamp, frame, dates, log.origin.date, is_journal),
        PrefixTime::Local(local) => reading.calendar.local_time(local, frame, dates),
        PrefixTime::Unix(micros) => Some(Time(micros)),
    }
}
