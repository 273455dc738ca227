//! The formats that are read, and which of them a line is in.

use super::row::Format;
use super::{audit, etcd, klog_json};
use crate::enrich::Reading;
use crate::event::LogFormat;
use crate::parse::header::Header;
use crate::parse::line::{LineKind, banner, is_signal, starts_with_level};
use crate::parse::{json, trace};
use crate::text::{lossy, starts_like};

static FORMATS: &[Format] = &[etcd::JSON, klog_json::FORMAT, audit::FORMAT, etcd::CONSOLE, etcd::CAPNSLOG];

/// The families of formats that are read.
#[derive(Clone, Copy, Debug)]
pub struct Formats(u8);

impl Formats {
    #[inline]
    pub fn has(self, family: LogFormat) -> bool {
        self.0 & 1 << family as u8 != 0
    }

    /// What a line is, as far as the line itself can say.
    #[inline]
    pub fn kind_of(self, text: &[u8]) -> LineKind {
        match Header::parse(text) {
            Some(header) if self.has(LogFormat::Klog) => LineKind::Header(header),
            _ => self.kind_without_header(text),
        }
    }

    fn kind_without_header(self, text: &[u8]) -> LineKind {
        let starts = |prefix: &[u8]| text.starts_with(prefix);
        match text.first() {
            Some(b'T') if self.has(LogFormat::Klog) => {
                trace::mark(text).map_or(LineKind::Unmarked, |(id, _)| LineKind::Trace(id))
            }
            _ if self.candidates(text).next().is_some() => LineKind::Whole,
            _ if !self.has(LogFormat::Klog) => LineKind::Foreign,
            Some(b'{') if json::starts_object(text) => LineKind::Foreign,
            Some(b'0'..=b'9') if starts_like(text, b"0000-00-00") || starts_like(text, b"0000/00/00") => {
                LineKind::Foreign
            }
            Some(b't') if starts(b"ts=") || starts(b"time=") => LineKind::Foreign,
            Some(b'l') if starts(b"level=") => LineKind::Foreign,
            Some(b'F') if starts(b"Flag --") => LineKind::Foreign,
            Some(b'E') if starts(b"Error: ") => LineKind::Foreign,
            Some(b'p') if starts(b"panic: ") => LineKind::Crash,
            Some(b'f') if starts(b"fatal error: ") => LineKind::Crash,
            Some(b'S') if is_signal(text) => LineKind::Crash,
            _ if starts_with_level(text) || banner(text).is_some() => LineKind::Foreign,
            _ => LineKind::Unmarked,
        }
    }

    /// The formats in which `line` may be an entry.
    fn candidates(self, line: &[u8]) -> impl Iterator<Item = &'static Format> {
        FORMATS.iter().filter(move |format| self.has(format.family) && (format.may_start)(line))
    }

    /// Reads a line in the first format that takes it.
    pub(super) fn read<'a>(self, reading: &mut Reading<'a>, line: &'a str) -> Option<()> {
        self.candidates(line.as_bytes()).find_map(|format| {
            reading.event.format = format.family;
            (format.read)(reading, line).or_else(|| {
                reading.clear();
                None
            })
        })
    }

    /// Whether `line` is an entry, for where that must be known before it is handled.
    #[cold]
    pub fn is_entry(self, line: &[u8]) -> bool {
        with_reading(line, |reading, line| self.read(reading, line)).is_some()
    }
}

impl FromIterator<LogFormat> for Formats {
    fn from_iter<T: IntoIterator<Item = LogFormat>>(families: T) -> Self {
        Self(families.into_iter().fold(0, |set, family| set | 1 << family as u8))
    }
}

/// Reads one text with the default options, outside any pipeline.
fn with_reading<T>(text: &[u8], read: impl for<'a> FnOnce(&mut Reading<'a>, &'a str) -> T) -> T {
    let (arena, rules, mut clock) = Default::default();
    let mut calendar = crate::enrich::Calendar::new(jiff::tz::TimeZone::UTC);
    read(&mut Reading::new(&arena, &rules, &mut calendar, &mut clock), lossy(text, &arena))
}
