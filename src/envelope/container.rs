//! The log files of container runtimes.
//!
//! ```text
//! 2026-05-11T05:40:09.000000001Z stderr F text                         CRI; P marks part of a line
//! {"log":"text\n","stream":"stderr","time":"2026-05-11T05:40:09.1Z"}   Docker; a part lacks the newline
//! ```
//!
//! Each function takes its wrapper off a line and returns the stream's name, or changes nothing.

use crate::line::Unwrapped;
use crate::parse::timestamp::{Clock, Rfc3339};
use crate::parse::{json, line::trim};
use crate::text::{concat, lossy};
use bumpalo::Bump;

/// The length of ` stderr F`.
const CRI_TAIL: usize = 9;

#[inline]
pub fn cri<'a>(line: &mut Unwrapped<'a>, clock: &mut Clock) -> Option<&'a [u8]> {
    let time = clock.rfc3339(line.text)?;
    let (wrapper, rest) = line.text.split_at_checked(time.length + CRI_TAIL)?;
    let [b' ', stream @ .., b' ', tag @ (b'F' | b'P')] = wrapper.last_chunk::<CRI_TAIL>()? else { return None };
    let text = if rest.is_empty() { rest } else { rest.strip_prefix(b" ")? };
    (stream == b"stderr" || stream == b"stdout").then(|| set(line, wrapper, time, stream, (text, *tag == b'P')))?
}

pub fn docker<'a>(line: &mut Unwrapped<'a>, clock: &mut Clock, arena: &'a Bump) -> Option<&'a [u8]> {
    if !line.text.starts_with(br#"{"log":"#) {
        return None;
    }
    let mut text = None;
    let mut stream = None;
    let mut time = None;
    let mut attributes = "";
    json::object(lossy(line.text, arena), arena, |key, value| {
        match key {
            "log" => text = Some(value.string()?),
            "stream" => stream = Some(value.string()?),
            "time" => time = Some(value.string()?),
            "attrs" => {
                value.clone().object(|_, value| value.string().map(drop))?;
                attributes = value.raw()?;
            }
            _ => return None,
        }
        Some(())
    })?;
    let text = text?.as_bytes();
    let stream = stream?;
    let time = time?;
    let instant = Rfc3339 { length: time.len(), ..clock.rfc3339(time.as_bytes())? };
    let wrapper = concat(&[time, " ", stream, " ", attributes], arena).as_bytes();
    set(line, wrapper, instant, stream.as_bytes(), (text, !text.ends_with(b"\n")))
}

#[inline]
fn set<'a>(
    line: &mut Unwrapped<'a>,
    wrapper: &'a [u8],
    time: Rfc3339,
    stream: &'a [u8],
    (text, is_partial): (&'a [u8], bool),
) -> Option<&'a [u8]> {
    event_seconds(time.seconds)?;
    let frame = &mut line.frame;
    frame.wrapper_lengths = [time.length.try_into().ok()?, stream.len().try_into().ok()?];
    frame.wrapper = wrapper;
    frame.wrapper_nanos = time.nanos;
    frame.seconds = time.seconds;
    frame.offset = Some(time.offset);
    line.text = trim(text);
    line.original = text;
    line.is_partial = is_partial;
    Some(stream)
}

/// Unix seconds as an event can hold them. Fluent Bit reads them as signed, and negative ones as group markers.
pub fn event_seconds(seconds: i64) -> Option<u32> {
    u32::try_from(seconds).ok().filter(|seconds| *seconds < u32::MAX - 1)
}
