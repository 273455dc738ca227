//! The formats that are read, and which of them a line is in.

use super::row::{Format, Read};
use super::{audit, etcd, headerless, klog_json};
use crate::enrich::{Reading, Writer, limits::MAX_PARSED};
use crate::event::LogFormat;
use crate::parse::header::Header;
use crate::parse::line::{LineKind, banner, starts_crash, starts_with_level};
use crate::parse::{cut_json, json, trace};
use crate::text::{lossy, starts_like};

static FORMATS: &[Format] = &[etcd::JSON, klog_json::FORMAT, audit::FORMAT, etcd::CONSOLE, etcd::CAPNSLOG];

/// The families of formats that are read.
#[derive(Clone, Copy, Debug)]
pub struct Formats(u16);

impl Formats {
    #[inline]
    pub fn has(self, family: LogFormat) -> bool {
        self.0 & 1 << family as u16 != 0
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
            Some(b'{') if json::starts_object(text) => LineKind::Foreign,
            _ if headerless::marked_format(text).is_some_and(|format| self.has(format)) => {
                LineKind::Headerless { may_continue: false }
            }
            _ if self.sounds_like_entry(text) => LineKind::Headerless { may_continue: true },
            _ if !self.has(LogFormat::Klog) => LineKind::Foreign,
            Some(b'0'..=b'9') if starts_like(text, b"0000-00-00") || starts_like(text, b"0000/00/00") => {
                LineKind::Foreign
            }
            Some(b't') if starts(b"ts=") || starts(b"time=") => LineKind::Foreign,
            Some(b'l') if starts(b"level=") => LineKind::Foreign,
            Some(b'F') if starts(b"Flag --") => LineKind::Foreign,
            Some(b'E') if starts(b"Error: ") => LineKind::Foreign,
            _ if starts_crash(text) => LineKind::Crash,
            _ if starts_with_level(text) || banner(text).is_some() => LineKind::Foreign,
            _ => LineKind::Unmarked,
        }
    }

    fn sounds_like_entry(self, text: &[u8]) -> bool {
        text.first().is_some_and(|first| *first > b' ')
            && (self.has(LogFormat::Plain) && headerless::sounds_like_error(text)
                || self.has(LogFormat::Etcd) && etcd::sounds_like_etcd(text))
    }

    /// Whether an entry that shows its own format starts `text`, so that what comes before is a prefix. A journal's
    /// prefix is one whatever follows it, so there a JSON line is not read twice to make sure.
    pub fn starts_entry(self, text: &[u8], is_journal: bool) -> bool {
        let is_klog = || Header::parse(text).is_some() || trace::mark(text).is_some() || starts_crash(text);
        self.has(LogFormat::Klog) && is_klog()
            || self.candidates(text).next().is_some() && (is_journal || self.is_entry(text))
    }

    /// The formats in which `line` may be an entry.
    fn candidates(self, line: &[u8]) -> impl Iterator<Item = &'static Format> {
        FORMATS.iter().filter(move |format| self.has(format.family) && (format.may_start)(line))
    }

    /// Reads a line in the first format that takes it.
    #[inline]
    pub(super) fn read<'a>(self, reading: &mut Reading<'a>, line: &'a str) -> Option<()> {
        self.candidates(line.as_bytes())
            .find_map(|format| attempt(reading, line, format.family, format.read))
            .or_else(|| self.read_cut_json(reading, line))
    }

    /// An audit event is left out: one without its end would count as a request that had no outcome.
    #[cold]
    fn read_cut_json<'a>(self, reading: &mut Reading<'a>, line: &'a str) -> Option<()> {
        let mended = cut_json::mend(line, reading.arena)?;
        let mut formats = self.candidates(mended.as_bytes()).filter(|format| format.family != LogFormat::Audit);
        formats.find_map(|format| attempt(reading, mended, format.family, format.read))?;
        reading.event.incomplete = true;
        Some(())
    }

    /// The same for a line that has no header, by what is known of its writer.
    pub(super) fn read_headerless<'a>(
        self,
        reading: &mut Reading<'a>,
        line: &'a str,
        writer: Writer<'a>,
    ) -> Option<()> {
        if line.starts_with('{') || line.len() > MAX_PARSED {
            return None;
        }
        reading.writer = writer;
        let mut readers = headerless::READERS.into_iter().filter(|(family, _)| self.has(*family));
        readers.find_map(|(family, read)| attempt(reading, line, family, read))
    }

    /// Whether `line` is an entry, for where that must be known before it is handled.
    #[cold]
    pub fn is_entry(self, line: &[u8]) -> bool {
        with_reading(line, |reading, line| self.read(reading, line)).is_some()
    }
}

impl FromIterator<LogFormat> for Formats {
    fn from_iter<T: IntoIterator<Item = LogFormat>>(families: T) -> Self {
        Self(families.into_iter().fold(0, |set, family| set | 1 << family as u16))
    }
}

/// Reads a line in one format, and leaves nothing behind if it is not in that format.
#[inline]
fn attempt<'a>(reading: &mut Reading<'a>, line: &'a str, family: LogFormat, read: Read) -> Option<()> {
    reading.event.format = family;
    read(reading, line).or_else(|| {
        reading.clear();
        None
    })
}

/// Reads one text with the default options, outside any pipeline.
fn with_reading<T>(text: &[u8], read: impl for<'a> FnOnce(&mut Reading<'a>, &'a str) -> T) -> T {
    let (arena, rules, mut clock) = Default::default();
    let mut calendar = crate::enrich::Calendar::new(jiff::tz::TimeZone::UTC);
    read(&mut Reading::new(&arena, &rules, &mut calendar, &mut clock), lossy(text, &arena))
}
