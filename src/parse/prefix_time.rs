//! The time in a journal's prefix, for a line that has none of its own.

use super::header::{self, Stamp};
use crate::text::{billionths, number, starts_like};
use jiff::civil::DateTime;

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// A time as a prefix gives it. One in RFC 3339 is not among them: that is read with the prefix, into the line's frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrefixTime {
    /// `May 11 05:40:09`, with neither a year nor a zone.
    Stamp(Stamp),
    /// `2026-05-11 05:40:09`, or `Mon May 11 05:40:09 2026`.
    Local(DateTime),
    /// `1778478009.272000`, in microseconds.
    Unix(i64),
}

pub fn parse(prefix: &str) -> Option<PrefixTime> {
    let words = prefix.split([' ', '[', ']']).filter(|word| !word.is_empty());
    let words: Vec<&str> = words.collect();
    let Some(at) = words.iter().position(|word| starts_like(word.as_bytes(), b"00:00:00")) else {
        return words.iter().find_map(|word| unix(word).or_else(|| iso(word)));
    };
    let clock = words[at];
    let day = *words.get(at.checked_sub(1)?)?;
    if starts_like(day.as_bytes(), b"0000-00-00") {
        return iso(&format!("{day}T{clock}"));
    }
    let month = month(words[at.checked_sub(2)?])?;
    let day = number(day.as_bytes())?;
    if let Some(year) = words.get(at + 1).filter(|year| year.len() == 4 && number(year.as_bytes()).is_some()) {
        return iso(&format!("{year}-{month:02}-{day:02}T{clock}"));
    }
    let nanos =
        clock[8..].strip_prefix('.').and_then(|digits| billionths(digits.as_bytes())).map_or(0, |(nanos, _)| nanos);
    let text = format!("I{month:02}{day:02} {}.{:06} ", &clock[..8], nanos / 1000);
    header::clock(text.as_bytes()).map(|(_, stamp)| PrefixTime::Stamp(stamp))
}

/// An English month in either case, perhaps behind syslog's priority, or a Chinese or Japanese one.
fn month(word: &str) -> Option<u64> {
    let name = word.rsplit('>').next()?;
    let numbered = || number(name.strip_suffix('月')?.as_bytes());
    MONTHS
        .iter()
        .zip(1..)
        .find(|(month, _)| month.eq_ignore_ascii_case(name))
        .map(|(_, number)| number)
        .or_else(numbered)
}

fn iso(text: &str) -> Option<PrefixTime> {
    starts_like(text.as_bytes(), b"0000-00-00T00:00:00").then(|| text.parse().ok().map(PrefixTime::Local))?
}

fn unix(word: &str) -> Option<PrefixTime> {
    let (seconds, micros) =
        word.split_once('.').filter(|(seconds, micros)| seconds.len() == 10 && micros.len() == 6)?;
    Some(PrefixTime::Unix((number(seconds.as_bytes())? * 1_000_000 + number(micros.as_bytes())?) as i64))
}
