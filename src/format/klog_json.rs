//! `--logging-format=json`: a numeric `ts` in milliseconds, `caller` and `msg`, and no `level`.

use super::row::Format;
use crate::enrich::{Reading, pairs::MAX_READ};
use crate::event::{LogFormat, Severity, Time};
use crate::parse::{json, trace};
use crate::text::{starts_like, without_blank_lines};
use bumpalo::collections::Vec;
use memchr::memmem::Finder;
use once_cell::sync::Lazy;

pub const FORMAT: Format = Format { family: LogFormat::Klog, may_start, read };

/// From 1973 to 9999. As seconds, which other loggers write, the lower bound is in the year 5138.
const MILLISECONDS: std::ops::Range<f64> = 1e11..2.5e14;

fn may_start(line: &[u8]) -> bool {
    // Milliseconds have thirteen digits, and seconds ten.
    starts_like(line, br#"{"ts":0000000000000"#)
        || line.starts_with(b"{")
            && !line.starts_with(br#"{"level""#)
            && !line.starts_with(br#"{"kind""#)
            && has_caller(line)
}

/// Whether a line has the key that all of zap's JSON has.
pub fn has_caller(line: &[u8]) -> bool {
    static CALLER: Lazy<Finder> = Lazy::new(|| Finder::new(r#""caller""#));
    CALLER.find(line).is_some()
}

fn read<'a>(reading: &mut Reading<'a>, line: &'a str) -> Option<()> {
    let mut millis = None;
    let mut caller = None;
    let mut message = None;
    let mut has_verbosity = false;
    let mut pairs = Vec::with_capacity_in(12, reading.arena);
    json::object(line, reading.arena, |key, value| {
        match key {
            "ts" if millis.is_none() => {
                millis = Some(value.raw()?.parse().ok().filter(|ts| MILLISECONDS.contains(ts))?)
            }
            "caller" if caller.is_none() => caller = Some(value.string()?),
            "msg" if message.is_none() => message = Some(value.string()?),
            "level" => return None,
            _ if pairs.len() == MAX_READ => value.skip()?,
            _ => {
                has_verbosity |= key == "v";
                pairs.push((key, value.text()?));
            }
        }
        Some(())
    })?;
    let message = without_blank_lines(reading.capped(message?));
    // Errors are written without a verbosity.
    reading.set_severity(if has_verbosity { Severity::Info } else { Severity::Error });
    reading.set_caller(caller?);
    reading.event.time = Some(Time((millis? * 1e3).round() as i64));
    if let Some(id) = trace::starts(message.as_bytes()) {
        reading.trace(message, id, true);
        pairs.iter().for_each(|&(key, value)| reading.add_pair(key, value));
    } else {
        reading.event.message = message;
        reading.pairs(pairs.into_iter());
    }
    reading.classify();
    Some(())
}
