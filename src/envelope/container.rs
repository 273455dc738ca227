//! The log files of container runtimes.
//!
//! ```text
//! 2026-05-11T05:40:09.000000001Z stderr F text                         CRI; P marks part of a line
//! {"log":"text\n","stream":"stderr","time":"2026-05-11T05:40:09.1Z"}   Docker; a part lacks the newline
//! ```

use crate::msgpack::Append;
use crate::parse::{json, timestamp::Clock};
use crate::record::Wrapper;
use bumpalo::Bump;

pub struct Unwrapped<'a> {
    pub wrapper: Wrapper<'a>,
    pub text: &'a [u8],
    pub is_partial: bool,
}

#[inline(always)]
pub fn cri<'a>(line: &'a [u8], clock: &mut Clock) -> Option<Unwrapped<'a>> {
    let instant = clock.rfc3339(line)?;
    let (time, rest) = line.split_at(instant.length);
    let (stream, rest) = rest.strip_prefix(b" ")?.split_first_chunk::<6>()?;
    let (tag, text) = match rest {
        [b' ', tag @ (b'F' | b'P'), b' ', text @ ..] => (*tag, text),
        [b' ', tag @ (b'F' | b'P')] => (*tag, &[][..]),
        _ => return None,
    };
    let seconds = event_seconds(instant.seconds).filter(|_| stream == b"stderr" || stream == b"stdout")?;
    let wrapper = Wrapper { time, seconds, nanos: instant.nanos, stream, tag: Some(tag), more: &[], more_count: 0 };
    Some(Unwrapped { wrapper, text, is_partial: tag == b'P' })
}

pub fn docker<'a>(line: &'a [u8], clock: &mut Clock, arena: &'a Bump) -> Option<Unwrapped<'a>> {
    if !line.starts_with(br#"{"log":"#) {
        return None;
    }
    let (mut text, mut stream, mut time, mut more_count) = (None, None, None, 0);
    let mut more = Vec::new();
    for (key, value) in json::object(crate::text::lossy(line, arena), arena)? {
        match key {
            "log" => text = json::string(value, arena),
            "stream" => stream = json::string(value, arena),
            "time" => time = json::string(value, arena),
            // The labels and variables that the daemon was told to add.
            "attrs" => {
                let attributes = json::object(value, arena)?;
                more.put_str(b"attrs");
                more.put_map(attributes.len() as u32);
                for (name, value) in attributes {
                    more.put_str(name.as_bytes());
                    more.put_str(json::string(value, arena)?.as_bytes());
                }
                more_count += 1;
            }
            _ => return None,
        }
    }
    let (text, stream, time) = (text?.as_bytes(), stream?.as_bytes(), time?.as_bytes());
    let instant = clock.rfc3339(time)?;
    let (seconds, more) = (event_seconds(instant.seconds)?, &*arena.alloc_slice_copy(&more));
    let wrapper = Wrapper { time, seconds, nanos: instant.nanos, stream, tag: None, more, more_count };
    Some(Unwrapped { wrapper, text, is_partial: !text.ends_with(b"\n") })
}

/// Unix seconds as an event can hold them. Fluent Bit reads them as signed, and negative ones as group markers.
pub fn event_seconds(seconds: i64) -> Option<u32> {
    u32::try_from(seconds).ok().filter(|seconds| *seconds < u32::MAX - 1)
}
