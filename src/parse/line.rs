//! What one line is, as far as the line itself can say.

use super::header::Header;
use super::{json, trace};
use crate::text::{leading_number, run, starts_like};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Header(Header),
    /// `Trace[id]:` with no header before it.
    Trace(u64),
    /// JSON that may be a Kubernetes entry. Only a full parse can tell.
    Json,
    /// The first line of a Go crash, if a stack follows.
    Crash,
    /// Another logger's line.
    Foreign,
    /// Anything else: it may continue an entry.
    Unmarked,
}

impl LineKind {
    pub fn of(text: &[u8]) -> Self {
        if let Some(header) = Header::parse(text) {
            return Self::Header(header);
        }
        let starts = |prefix: &[u8]| text.starts_with(prefix);
        match text.first() {
            Some(b'T') => trace::mark(text).map_or(Self::Unmarked, |(id, _)| Self::Trace(id)),
            Some(b'{') if text[1..].trim_ascii_start().starts_with(b"\"") || starts(b"{}") => {
                if json::may_be_entry(text) { Self::Json } else { Self::Foreign }
            }
            Some(b'0'..=b'9') if starts_like(text, b"0000-00-00") || starts_like(text, b"0000/00/00") => Self::Foreign,
            Some(b't') if starts(b"ts=") || starts(b"time=") => Self::Foreign,
            Some(b'l') if starts(b"level=") => Self::Foreign,
            Some(b'F') if starts(b"Flag --") => Self::Foreign,
            Some(b'E') if starts(b"Error: ") => Self::Foreign,
            Some(b'p') if starts(b"panic: ") => Self::Crash,
            Some(b'f') if starts(b"fatal error: ") => Self::Crash,
            Some(b'S') if is_signal(text) => Self::Crash,
            _ => Self::Unmarked,
        }
    }

    /// Whether a line of this kind can be klog with no entry before it.
    pub fn stands_alone(self) -> bool {
        !matches!(self, Self::Foreign | Self::Unmarked)
    }
}

/// `SIGQUIT: quit` and the like.
pub fn is_signal(text: &[u8]) -> bool {
    text.strip_prefix(b"SIG").is_some_and(|name| {
        let length = run(name, |byte| byte.is_ascii_uppercase());
        (3..=6).contains(&length) && name[length..].starts_with(b": ")
    })
}

/// `goroutine 7 [running]:`, or `goroutine 0 gp=0x… m=0 [idle]:` since Go 1.23.
pub fn starts_stack(text: &[u8]) -> bool {
    text.strip_prefix(b"goroutine ")
        .and_then(leading_number)
        .is_some_and(|(_, rest)| rest.starts_with(b" [") || rest.starts_with(b" gp="))
}

/// A line without a byte-order mark before it or a line ending after it.
#[inline(always)]
pub fn trim(text: &[u8]) -> &[u8] {
    if let [0..0xef, .., b' '..=0xff] = text { text } else { trim_ends(text) }
}

#[inline(never)]
fn trim_ends(mut text: &[u8]) -> &[u8] {
    if let [0xef, 0xbb, 0xbf, rest @ ..] = text {
        text = rest;
    }
    if let [rest @ .., b'\n'] = text {
        text = rest;
    }
    while let [rest @ .., b'\r'] = text {
        text = rest;
    }
    text
}
