//! What journals and log viewers put before a line.
//!
//! ```text
//! Aug 11 13:16:38 host unit[4000]: text                 journal and syslog, also with an RFC 3339 time
//! [pod/name/container] 2026-05-11T05:40:09.1Z text      kubectl logs --prefix --timestamps, either alone
//! namespace pod container 2026-05-11T05:40:09.1Z text   stern; namespace and time are optional
//! ```
//!
//! Much text could be one of these, so this module only offers readings. The caller decides by what follows.

use crate::parse::timestamp::Clock;
use crate::text::{run, starts_like};

#[derive(Clone, Copy, Debug)]
pub struct Prefix<'a> {
    /// Without the space after it.
    pub text: &'a [u8],
    /// The part that is the same on every line of one writer.
    pub writer: &'a [u8],
    /// Its time in Unix seconds, if it has a year.
    pub seconds: Option<i64>,
    /// The line after it.
    pub rest: &'a [u8],
    /// Nothing but a journal or syslog writes this.
    pub is_journal: bool,
}

/// The ways to read the start of `line` as a prefix, best first.
pub fn readings(line: &[u8]) -> impl Iterator<Item = Prefix<'_>> {
    (0..5).filter_map(move |reading| match reading {
        0 => journal(line),
        1 => kubectl(line),
        // stern with the namespace, without it, and bare timestamps.
        2 => named(line, 3),
        3 => named(line, 2),
        _ => timed(line, 0, b"time").filter(|prefix| prefix.seconds.is_some()),
    })
}

fn journal(line: &[u8]) -> Option<Prefix<'_>> {
    let (seconds, start) = match Clock::default().rfc3339(line) {
        Some(instant) => (Some(instant.seconds), instant.length),
        None => (None, syslog_time_length(line)?),
    };
    let host = line[start..].strip_prefix(b" ")?;
    let (_, unit) = word(host)?;
    let name = run(unit, |byte| byte.is_ascii_graphic());
    let writer = &host[..host.len() - unit.len() + name];
    let end = start + 1 + writer.len();
    (name > 1 && writer.ends_with(b":")).then(|| Prefix { is_journal: true, ..cut_at(line, end, writer, seconds) })
}

/// `Aug 11 13:16:38`, in any language, with the day padded or not and the seconds whole or not.
fn syslog_time_length(line: &[u8]) -> Option<usize> {
    let (month, rest) = word(line)?;
    if !(3..=12).contains(&month.len())
        || month.iter().any(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic() && *byte != b'.')
    {
        return None;
    }
    let (day, clock) = word(rest.strip_prefix(b" ").unwrap_or(rest))?;
    let is_time = day.len() <= 2 && day.iter().all(u8::is_ascii_digit) && starts_like(clock, b"00:00:00");
    is_time.then(|| line.len() - clock.len() + 8 + run(&clock[8..], |byte| byte == b'.' || byte.is_ascii_digit()))
}

fn kubectl(line: &[u8]) -> Option<Prefix<'_>> {
    let length = run(line.strip_prefix(b"[pod/")?, |byte| is_name_byte(byte) || byte == b'/') + 6;
    (line.get(length - 1) == Some(&b']')).then(|| timed(line, length, &line[..length]))?
}

fn named(line: &[u8], names: usize) -> Option<Prefix<'_>> {
    let mut end = 0;
    for index in 0..names {
        let rest = if index == 0 { line } else { line[end..].strip_prefix(b" ")? };
        let length = Some(run(rest, is_name_byte)).filter(|length| (1..=253).contains(length))?;
        end = line.len() - rest.len() + length;
    }
    timed(line, end, &line[..end])
}

/// The prefix that ends at `end`, or after the timestamp that follows there.
fn timed<'a>(line: &'a [u8], end: usize, writer: &'a [u8]) -> Option<Prefix<'a>> {
    let start = if end == 0 { 0 } else { end + 1 };
    let instant = line.get(start..).and_then(|text| Clock::default().rfc3339(text));
    let last = instant.map_or(end, |instant| start + instant.length);
    let is_spaced = |at: usize| matches!(line.get(at), None | Some(b' '));
    (is_spaced(last) && (end == 0 || is_spaced(end)))
        .then(|| cut_at(line, last, writer, instant.map(|time| time.seconds)))
}

fn cut_at<'a>(line: &'a [u8], end: usize, writer: &'a [u8], seconds: Option<i64>) -> Prefix<'a> {
    Prefix { text: &line[..end], writer, seconds, rest: line.get(end + 1..).unwrap_or_default(), is_journal: false }
}

/// A word of a sensible length, and what follows its space.
fn word(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let length = text.iter().take(256).position(|&byte| byte == b' ').filter(|length| *length > 0)?;
    Some((&text[..length], &text[length + 1..]))
}

fn is_name_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.')
}
